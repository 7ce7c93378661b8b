import os

os.environ["LLM_CACHE_DAYS"] = "0"  # every figure counts real calls
