"""The words of user interfaces, so that 点击登录 finds "Sign in"."""

import re
import unicodedata

# The first of each group stands for the rest.
_SYNONYMS = """
login signin logon 登录 登陆 登入; logout signout 退出登录 退出 登出 注销; register signup 注册
username 用户名 账号 帐号 账户名 登录名; password pwd passwd 密码 口令; email mail 邮箱地址 电子邮件 电子邮箱 邮箱 邮件
phone mobile telephone 手机号码 手机号 电话; name 名称 名字 姓名 组名; firstname 名; lastname surname 姓氏 姓
add new create 添加 新增 新建 创建 增加; change edit modify update 修改 编辑 更改 更新; delete remove deletion 删除 移除
save 保存; submit 提交; cancel 取消; confirm confirmation ok yes sure 确认 确定 再次 重复; close 关闭
search 搜索 查询 查找 检索; filter 筛选 过滤; reset 重置; clear 清空 清除; back return 返回; continue 继续
next 下一步 下一页; previous prev 上一步 上一页; home index homepage dashboard 首页 主页; go run 执行
user 用户; group 用户组 分组 组; permission 权限; role 角色; account 账户; profile 个人资料 个人信息 个人中心
setting preference 设置; help 帮助; about 关于; history 历史; detail 详情; more 更多; all 全部 所有; selected 所选 选中
action 动作 操作; status state 状态; active 有效 激活; staff 职员 员工; admin administration 管理员 管理后台 后台 管理
title 标题; description 描述; content 内容; comment 评论; note remark 备注; address 地址; city 城市; country 国家
date 日期; time 时间; type 类型; category 分类 类别; tag 标签; language 语言; gender 性别; age 年龄; price 价格
quantity qty 数量; amount 金额; order 订单; product 商品 产品; cart basket 购物车; pay payment 支付 付款
checkout 结算; buy purchase 购买; send 发送; message 消息; upload 上传; download 下载; import 导入; export 导出
file 文件; image picture photo 图片; avatar 头像; attachment 附件; project 项目; task 任务; todo 待办; report 报表 报告
captcha 验证码; remember 记住; forgot forgotten 忘记; agree accept 同意; term 条款; publish 发布; view 查看; copy 复制
refresh reload 刷新; complete completed done finish 已完成 完成; start 开始; stop 停止; another 另一个; old 旧 原
success successful successfully 成功
"""
_MEANING = {word: group.split()[0] for group in re.split("[;\n]", _SYNONYMS) for word in group.split()}
ROLE_WORDS = {
    "button": r"\b(?:button|btn|icon)s?\b|按钮|按键|图标",
    "link": r"\b(?:hyper)?links?\b|超?链接",
    "checkbox": r"\b(?:check ?box|tick ?box|radio(?: button)?|toggle)(?:es)?\b|复选框|勾选框|单选框|选择框|开关",
    "combobox": r"\b(?:drop-? ?down|select box|combo ?box)(?: list| menu)?\b|下拉(?:框|列表|菜单)?",
    "textbox": r"\b(?:(?:text|input) ?)?(?:field|box|input|area|bar)(?:e?s)?\b|输入框|文本框|编辑框|字段|[框栏]",
    "tab": r"\btab\b|标签页|选项卡",
}
_FILLER = re.compile(
    r"\b(?:the|an?|of|on|in|at|to|for|from|under|panel|header|and|its?|this|that|i|m|s|my|again|named|called|labell?ed|page|screen|form"
    r"|list|table|menu|item|entry|option|section|side ?bar|top|bottom|left|right|upper|lower|corner|just|now|directly"
    r"|red|green|blue|same|please|browser|results?|both|dialog|modal|pop-?up)\b"
    r"|[左右][上下]?[侧角边方]|[顶底]部|[上下]方|侧边栏|导航栏?|菜单|页面|界面|列表|表格|表单|弹窗|对话|结果|选项|浏览器|刚才|刚刚|名为|直接|重新"
    r"|[红绿蓝]色|一[个下条]|[的页中里上下在该此了]"
)
_CHINESE = re.compile(
    "|".join(sorted((word for word in _MEANING if not word.isascii()), key=len, reverse=True))
)
_JOINED = re.compile(r"\b(?:(log|sign)[ -](in|on|out|up)|(user|first|last) (name)|(e)-(mail))\b")
HOME = frozenset({"home", "admin", "site", "website", "app", "application", "main", "root", "url", "base"})
_ROLES = re.compile("|".join(ROLE_WORDS.values()))


def plain(text: str) -> str:
    """Without case, spacing and punctuation; a symbol that stands alone is kept."""
    folded = unicodedata.normalize("NFKC", text).casefold()
    return re.sub(r"[\W_]+", "", folded) or folded.strip()


def meanings(text: str) -> frozenset[str]:
    """What the text speaks of. A Chinese word that is not known counts as its characters."""
    return frozenset(in_order(text))


def in_order(text: str) -> list[str]:
    text = unicodedata.normalize("NFKC", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text[:300])).casefold()
    text = re.sub(r"(?<=[\u4e00-\u9fff]) (?=[\u4e00-\u9fff])", "", text)  # Ant Design writes 登 录
    text = _JOINED.sub(lambda found: "".join(filter(None, found.groups())), text.replace("_", " "))
    text = _ROLES.sub(" ", re.sub(r"(?<=[a-z0-9])(?=[^\x00-\x7f])|(?<=[^\x00-\x7f])(?=[a-z0-9])", " ", text))
    text = text.replace("名为", " ")
    text = _FILLER.sub(" ", _CHINESE.sub(lambda found: f" {_MEANING[found[0]]} ", text))
    found = (_singular(word) for word in re.findall(r"[\u4e00-\u9fff]|[^\W\u4e00-\u9fff]+", text))
    return [_MEANING.get(word, word) for word in found]


def _singular(word: str) -> str:
    return (
        word if word in _MEANING else re.sub(r"(?<=\w{2}[^su])s$", "", re.sub(r"(?<=\w{2})ies$", "y", word))
    )


def role_named(text: str) -> str:
    return next((role for role, words in ROLE_WORDS.items() if re.search(words, text, re.I | re.A)), "")


def is_identifying(label: str) -> bool:
    """Whether a field with this label names the record that it belongs to."""
    return bool(re.search(r"(?i)name|title|mail|slug|code|名|标题|邮|编[号码]|账号", label))


def is_list(name: str) -> bool:
    return bool(re.search(r"(?i)\blist\b|列表", name))


def is_table(name: str) -> bool:
    return bool(re.search(r"(?i)\btable\b|表格", name))


def is_home(name: str) -> bool:
    return bool(meanings(name)) and meanings(name) <= HOME and not is_list(name)


def is_called(heading: str, name: str) -> bool:
    """Whether a heading has all of a page's name. English keeps its order: "Select user to change" is not "Change user"."""
    wanted, own = in_order(name), in_order(heading)
    if name.isascii() and heading.isascii():
        return bool(wanted) and f" {' '.join(wanted)} " in f" {' '.join(own)} "
    return bool(wanted) and set(wanted) <= set(own)


def reports_failure(text: str) -> bool:
    return bool(
        re.search(
            r"(?i)\b(?:not?|error|fail\w*|denied|forbidden|wrong|invalid|incorrect|locked)\b|n['’]t|失败|错误|有误|锁定|[不未无]",
            text,
        )
    )


def reports_progress(text: str) -> bool:
    """As "Saving" does, which is shown only until the server has answered."""
    return bool(re.search(r"(?i)^[a-z]+ing$|please wait|in progress|(?:\.{3}|…|中)$|正在|请稍", text.strip()))


def notice_of_emptiness(text: str) -> str:
    """The words by which a page says that a list has nothing in it, such as "0 users"."""
    found = re.match(
        r"(?i)(?:0|no) (?!of\b)[a-z]+|nothing\b|.*\bis empty|(?:暂无|没有|无数据|共 ?0 ?条)", text
    )
    return found[0] if found else ""


def words_for(retelling: str, message: str) -> str:
    """The part of a message that says what is retold: "changed successfully" for 修改成功."""
    if retelling.casefold() in message.casefold():
        return retelling
    wanted, words = meanings(retelling), re.findall(r"[A-Za-z]+", message[:300])
    if retelling.isascii() or len(wanted) < 2 or reports_failure(message):
        return ""
    for at in range(len(words)):
        run = words[at : at + len(wanted)]
        if meanings(" ".join(map(_present_tense, run))) == wanted:
            return " ".join(run)
    return ""


def _present_tense(word: str) -> str:
    stems = (word.lower().removesuffix(ending) for ending in ("d", "ed", "ted"))
    return next((stem for stem in stems if stem in _MEANING), word)
