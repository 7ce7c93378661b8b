"""Words that testers use, in English and Chinese, and the names that APIs give the same things."""

import re

from casewright.naming import singular, words


def _table(text: str) -> dict[str, list[str]]:
    entries = (entry.split("=") for entry in text.replace("\n", ";").split(";") if entry.strip())
    return {term: names.split() for terms, names in entries for term in terms.split()}


def _chinese(terms: dict[str, list[str]]) -> str:
    return "|".join(sorted((term for term in terms if not term.isascii()), key=len, reverse=True))


_FIELDS = _table(
    """用户名 账号 帐号 账户名=username user account login name; 密码 口令=password pwd passwd
    邮箱=email mail; 手机号 手机号码 电话=phone mobile; 验证码=captcha code; 名称 名字 姓名=name; 昵称=nickname
    标题=title; 描述=description; 数量 quantity=quantity qty count num; 价格=price; 金额=amount; 年龄=age; 颜色=colour color
    页码=page; 总数=total count; 编号=id; 角色=role; 类型=type; 版本 版本号=version; 状态=status state
    令牌 token=token access_token accessToken; 错误码 业务码 返回码=code errcode errno
    错误信息 错误消息 错误提示 提示信息 消息 message=message msg detail error"""
)
_THINGS = _table(
    """登录 登陆 login signin logon=login signin token session; 登出 退出 注销 signout=logout signout; 注册 signup=register signup
    用户=user; 账户=account; 个人信息 个人资料 当前用户=me profile current; 订单=order; 商品 产品=product item good
    物品 条目=item; 购物车=cart; 支付=pay payment; 文章=article post; 评论=comment; 标签=tag; 分类=category; 文件=file
    图片=image; 上传=upload; 下载=download; 项目=project; 任务=task job todo; 分组 用户组=group; 权限=permission
    记录=record; 集合=collection; 通知=notice notification; 部门=department dept; 员工=employee; 客户=customer
    图书 书籍=book; 宠物=pet; 库存=inventory stock; 地址=address; 配置 设置=config setting; 日志=log; 统计=stat
    健康 心跳 健康检查 心跳检查=health heartbeat; 搜索=search; 菜单=menu; 规则=rule; 报表 报告=report; 历史=history; 请求头=header"""
)
_TERMS = _FIELDS | _THINGS
ACCOUNT_NAMES = _FIELDS["用户名"]
CHINESE_FIELDS, CHINESE_TERMS = _chinese(_FIELDS), _chinese(_TERMS)


def concepts(text: str) -> set[str]:
    """The English words for what a text speaks of, and the pairs of Chinese characters in it."""
    joined = re.sub(r"\b(log|sign)\w* ?(in|on|out|up)\b", r"\1\2", text, flags=re.I)
    found = {singular(word) for word in words(re.sub(r"[^\x00-\x7f]", " ", joined))}
    terms = [*re.findall(CHINESE_TERMS, text), *(word for word in found if word in _THINGS)]
    found |= {name for term in terms for name in _TERMS[term]}
    return found | set(re.findall(r"(?=([\u4e00-\u9fff]{2}))", text))


def unknown_words(text: str, known: set[str]) -> list[str]:
    """The words of the text that stand for none of the `known` concepts."""
    text = re.sub(CHINESE_TERMS, lambda term: " " if concepts(term[0]) & known else term[0], text)
    english = [word for word in words(re.sub(r"[^\x00-\x7f]", " ", text)) if not concepts(word) & known]
    chinese = [
        run
        for run in re.findall(r"[\u4e00-\u9fff]+", text)
        if not all({run[max(at - 1, 0) : at + 1], run[at : at + 2]} & known for at in range(len(run)))
    ]
    return english + chinese


def is_about_errors(name: str) -> bool:
    """Whether a field is one that a refusal has too."""
    return bool(re.search(r"err|message|msg|detail|code", field_names(name)[0], re.I))


def field_names(term: str) -> list[str]:
    return _FIELDS.get(term, [term])
