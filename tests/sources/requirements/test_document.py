import zipfile
from pathlib import Path

import pytest

from casewright.errors import InputError
from casewright.sources.requirements.document import read_document
from casewright.sources.requirements.outline import requirements_in

LINES = ["REQ-1 A room has a name.", "REQ-2 Names are unique."]


def save_as_word(path):
    body = "".join(f"<w:p><w:r><w:t>{line}</w:t></w:r></w:p>" for line in LINES)
    space = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    with zipfile.ZipFile(path, "w") as file:
        file.writestr(
            "word/document.xml", f'<w:document xmlns:w="{space}"><w:body>{body}</w:body></w:document>'
        )


def save_as_pdf(path):
    text = "BT /F1 12 Tf 72 700 Td 14 TL " + " ".join(f"({line}) '" for line in LINES) + " ET"
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        "<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents 4 0 R/Resources<</Font<</F1 5 0 R>>>>>>",
        f"<</Length {len(text)}>>\nstream\n{text}\nendstream",
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
    ]
    body = "".join(f"{number} 0 obj\n{it}\nendobj\n" for number, it in enumerate(objects, 1))
    path.write_text(f"%PDF-1.4\n{body}trailer\n<</Root 1 0 R>>\n%%EOF\n")


def save_from_notepad(path):
    path.write_bytes("\r\n".join(LINES).encode("utf-16"))


@pytest.mark.parametrize(
    ("name", "save"), [("prd.docx", save_as_word), ("prd.PDF", save_as_pdf), ("prd.txt", save_from_notepad)]
)
def test_each_format_gives_the_same_requirements(name, save):
    save(Path(name))
    assert [it.text for it in requirements_in(read_document(Path(name)))] == LINES


@pytest.mark.parametrize(
    ("name", "data", "said"),
    [
        ("prd.docx", b"no zip", "cannot be read"),
        ("prd.pdf", b"%PDF-1.4 cut", "cannot be read"),
        ("prd.doc", b"old", "Save it as"),
        ("prd.md", b" \n", "holds no text"),
        ("prd.md", b"word " * 100_001, "over the limit"),
    ],
    ids=["docx", "pdf", "doc", "empty", "long"],
)
def test_a_document_that_cannot_be_used_is_named_with_the_cause(name, data, said):
    Path(name).write_bytes(data)
    with pytest.raises(InputError, match=f"{name}.*{said}"):
        read_document(Path(name))
