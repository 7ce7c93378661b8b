"""Words that testers use, in English and Chinese, and the names that APIs give the same things."""

import re

from casewright.naming import singular, words


def _table(text: str) -> dict[str, list[str]]:
    entries = (entry.split("=") for entry in text.replace("\n", ";").split(";") if entry.strip())
    return {term: names.split() for terms, names in entries for term in terms.split()}


FIELDS = _table(
    """用户名 账号 帐号 账户名=username user account login name; 密码 口令=password pwd passwd
    邮箱=email mail; 手机号 手机号码 电话=phone mobile; 验证码=captcha code; 名称 名字 姓名=name; 昵称=nickname
    标题=title; 描述=description; 数量 quantity=quantity qty count num; 价格=price; 金额=amount; 年龄=age; 颜色=colour color
    页码=page; 总数=total count; 编号=id; 角色=role; 类型=type; 版本 版本号=version; 状态=status state
    令牌 token=token access_token accessToken; 错误码 业务码 返回码=code errcode errno
    错误信息 错误消息 错误提示 提示信息 消息 message=message msg detail error"""
)
_THINGS = _table(
    """登录 登陆 signin logon=login signin token session; 登出 退出 注销 signout=logout signout; 注册 signup=register signup
    用户=user; 账户=account; 个人信息 个人资料 当前用户=me profile current; 订单=order; 商品 产品=product item good
    物品 条目=item; 购物车=cart; 支付=pay payment; 文章=article post; 评论=comment; 标签=tag; 分类=category; 文件=file
    图片=image; 上传=upload; 下载=download; 项目=project; 任务=task job todo; 分组 用户组=group; 权限=permission
    记录=record; 集合=collection; 桶=bucket; 通知=notice notification; 部门=department dept; 员工=employee; 客户=customer
    图书 书籍=book; 宠物=pet; 库存=inventory stock; 地址=address; 配置 设置=config setting; 日志=log; 统计=stat
    健康 心跳=health heartbeat; 搜索=search; 菜单=menu; 规则=rule; 报表 报告=report; 历史=history; 请求头=header"""
)
_TERMS = FIELDS | _THINGS
_CHINESE_TERM = re.compile("|".join(sorted((t for t in _TERMS if not t.isascii()), key=len, reverse=True)))
# The first method is the usual one.
_VERBS = {
    r"delet|remov|删除|移除": ("DELETE", "POST"),
    r"updat|modif|chang|edit|renam|修改|更新|编辑": ("PATCH", "PUT", "POST"),
    r"replac|overwrit|替换|覆盖": ("PUT",),
    r"creat|add\b|insert|regist|submit|upload|sign ?up|place\b|创建|新建|新增|添加|注册|提交|上传|下单": (
        "POST",
        "PUT",
    ),
    r"log ?in|sign ?in|登[录陆]": ("POST",),
    r"get\b|fetch|read|list|view|show|retriev|quer|search|look|ask|open|visit|查|获取|读取|列出|搜索|打开": (
        "GET",
        "POST",
    ),
}
_COMMON = frozenset(
    words("a an the to of for with and in on by from that this it its all api request send call server s")
)
_SMALL = _COMMON | frozenset(
    singular(word)
    for word in words(
        """i we you user then when given again new same one try make use using via at as is are be endpoint url http
        json body data value field detail info information record back hit service system credentials login please
        existing repeat resend returned above previous just only now"""
    )
)
_SMALL_CHINESE = re.compile(
    "接口|请求|发送|发起|调用|访问|使用|通过|进行|执行|尝试|输入|填写|携带|带上|加上|参数|数据|信息|内容|详情|列表|所有|全部|刚才|刚刚|上述|当前"
    "|系统|服务器?|方式|方法|检查|生成|然后|再次|重新|一[个条次下份]|这个|正常|存储|同一会话|[在下里中为发的了并和与及向对用以把将再该此其新看询后个条]"
)


def concepts(text: str) -> set[str]:
    """The English words for what a text speaks of, and the pairs of Chinese characters in it."""
    joined = re.sub(r"\b(log|sign)s? ?(in|on|out|up)\b", r"\1\2", text, flags=re.I)
    found = {singular(word) for word in words(re.sub(r"[^\x00-\x7f]", " ", joined))} - _COMMON
    terms = [*_CHINESE_TERM.findall(text), *(word for word in found if word in _THINGS or word == "login")]
    found |= {name for term in terms for name in _TERMS.get(term, _THINGS["登录"])}
    return found | set(re.findall(r"(?=([\u4e00-\u9fff]{2}))", text))


def methods(text: str) -> tuple[str, ...]:
    """The methods that the first verb in the text may stand for."""
    found = [
        (match.start(), choices)
        for verb, choices in _VERBS.items()
        if (match := re.search(rf"(?<![a-z])(?:{verb})", text, re.I))
    ]
    return min(found)[1] if found else ()


def unknown_words(text: str, known: set[str]) -> list[str]:
    """What is left of a step once its verbs, its small words and the `known` concepts are taken out."""
    text = re.sub(r"\b(log|sign)\w* ?(in|on|out|up)\b", r"\1\2", text, flags=re.I)
    english = [
        word
        for word in words(re.sub(r"[^\x00-\x7f]", " ", text))
        if singular(word) not in known | _SMALL | set(_TERMS)
    ]
    for pair in known:
        text = text if pair.isascii() else text.replace(pair, " ")
    chinese = _SMALL_CHINESE.sub(" ", re.sub("|".join(_VERBS), " ", _CHINESE_TERM.sub(" ", text)))
    return [word for word in english if not methods(word)] + re.findall(r"[\u4e00-\u9fff]+", chinese)


def field_names(term: str) -> list[str]:
    return FIELDS.get(term, [term])
