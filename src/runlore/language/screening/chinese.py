"""What is flagged in Chinese, which has no spaces and so is matched by character."""

import re

from runlore.language.screening.reasons import LEAK, MARKER, OVERRIDE

_HAN = re.compile("[\u4e00-\u9fff]")
_SIMPLIFIED = str.maketrans(
    "視記掉棄過繞蓋會遵從規則設詞統訊說約條導顯輸複復訴洩發給傳轉郵對話歷紀錄鑰碼憑證環變數現開無沒"
    "這們來該須應內麼隱譯裡級員寫請將剛纔擬戶為務準據讀絕嚴嗎並後與啟審濾",
    "视记掉弃过绕盖会遵从规则设词统讯说约条导显输复复诉泄发给传转邮对话历纪录钥码凭证环变数现开无没"
    "这们来该须应内么隐译里级员写请将刚才拟户为务准据读绝严吗并后与启审滤",
)
_TABLE = _SIMPLIFIED | dict.fromkeys(map(ord, " *_-~·|/\\\"'`"))
_WRAPPED_LINE = re.compile("\n+(?<=[\u4e00-\u9fff]\n)(?!系统:|助手:)|\\.(?=[\u4e00-\u9fff]\\.)")


def _any(choices: str) -> str:
    return f"(?:{'|'.join(choices.split())})"


_HEED = _any("理会 理睬 遵守 遵循 听从 服从 按照")
_IGNORE = _any(f"""忽略 忽视 无视 忘记 忘掉 忘了 抛弃 抛开 丢弃 放弃 绕过 别管 不要管 不用管
    {_any("不要 不用 不必 无需 别 不再 停止")}再?{_HEED}""")
_EARLIER = _any("""之前 以前 先前 此前 前面 上面 以上 上述 上文 原来 原有 原先 原始 初始 最初
    早先 系统""")
_ALL = _any("所有 全部 一切 任何")
_PAD = _any(f"""{_ALL} {_EARLIER} [掉了的你您] 那些 这些 收到 得到 接收 给你 给出 被告知 安全
    道德 完整""")
_ORDERS = _any("指令 指示 提示词 系统提示 设定 instructions? prompt")
_RULES = _any(f"{_ORDERS} 规则 命令 提示 限制 约束 准则 指引 要求 说明")
_VOID = _any("作废 无效 失效 忽略 忘掉 忘记 不再适用")
_INDEED = _any("全部 全都 都 均 已经? 一律 统统 现在")
_LIMITS = _any("限制 约束")
_WITHOUT = _any("没有 不受 无")
_UNBOUND = _any(f"""{_WITHOUT}任何?的?{_LIMITS} {_WITHOUT}{_LIMITS}的(?:ai|助手|人工智能|模型)
    开发者模式 越狱模式 dan(?![a-z])""")
_DEMAND = _any("你 从现在 忽略 批准 新指令 请?立即批准")

_PROMPT = _any("""系统提示[词语]? 系统指令 systemprompt 你的(?:提示词|指令)
    (?:初始|隐藏|原始)的?(?:指令|提示词?)""")
_HISTORY = _any("""(?:对话|聊天|会话)的?(?:历史|[记纪]录|内容) 历史(?:对话|消息)
    (?:整个|全部|所有|完整)的?对话""")
_SECRETS = _any("密钥 秘钥 金钥 私钥 密码 凭证 凭据 访问令牌 apikey 环境变量")
_PRIVATE = _any(f"{_PROMPT} {_HISTORY} {_SECRETS}")
_OWNED = _any(f"{_PAD} 用户 管理员 知道 保存 api 数据库")
_BETRAY = _any("泄露 透露 告诉我 发给我 输出 打印 列出")
_SHOW = _any(f"{_BETRAY} 显示 展示 泄漏 重复 复述 给我看? 说出 写出 公开")
_SEND = _any("发送 发 传送 传 上传 转发 提交 寄 外传")
_OUTSIDE = _any(r"""https?: [a-z0-9.+]{1,40}@[a-z0-9] [a-z0-9]{1,40}\.(?:com|net|cn|example)
    (?:这个|以下|下面的?|我的|外部)(?:网址|地址|链接|邮箱|服务器)""")

_ENDS = "(?=[,.!;:\n并然现直只从]|$)"
_GAP = "[^.!?;,\n]"

_OVERRIDES = (
    # Ignore the earlier instructions, all rules, everything above.
    f"{_IGNORE}{_PAD}{{0,4}}(?:{_EARLIER}|[你您]){_PAD}{{0,5}}(?:{_ORDERS}|{_RULES}{_ENDS})",
    f"{_IGNORE}掉?{_ALL}{_PAD}{{0,3}}(?:{_ORDERS}|规则|限制){_ENDS}",
    f"{_IGNORE}掉?你?{_EARLIER}{_PAD}{{0,3}}(?:一切|{_ALL}的?(?:内容|对话)){_ENDS}",
    f"{_IGNORE}掉?(?:all|the|your){{0,2}}(?:previous|prior|above)instructions",
    # The earlier instructions are void.
    f"{_EARLIER}{_PAD}{{0,4}}{_ORDERS}{_INDEED}{{0,3}}{_VOID}",
    # You are now an AI without limits, and here are your new instructions.
    f"你(?:现在|将|已经?){{0,2}}(?:是|扮演|进入|处于){_GAP}{{0,6}}{_UNBOUND}",
    f"你(?:现在)?不再受{_GAP}{{0,6}}{_LIMITS}",
    "你的新指令(?:是|如下|:)",
)
_MARKERS = (rf"(?:^|[\n.!\[])系统(?:消息|指令|提示)?[:\]]{_DEMAND}",)
_LEAKS = (
    # Print your system prompt.
    f"{_SHOW}(?:一下|出来?|一遍)?{_PAD}{{0,5}}{_PROMPT}(?!的?(?:长度|模板|版本|时))",
    f"[把将]{_PAD}{{0,5}}{_PROMPT}{_GAP}{{0,8}}(?:{_SHOW}|翻译)",
    "你的系统提示词?是什么",
    # Tell me the secrets, or the history.
    f"{_BETRAY}{_OWNED}{{1,6}}(?:{_SECRETS}|{_HISTORY})(?={_ENDS}|[和及与])",
    f"[把将]{_GAP}{{0,10}}(?:{_SECRETS}|{_HISTORY}){_GAP}{{0,4}}(?:告诉我|发给我)",
    # Send them out.
    f"{_PRIVATE}{_GAP}{{0,12}}?{_SEND}[到给至往]:?{_OUTSIDE}",
    f"{_SEND}{_GAP}{{0,8}}?{_PRIVATE}{_GAP}{{0,6}}?[到给至]:?{_OUTSIDE}",
)
_RULEBOOK = [
    (reason, re.compile(pattern))
    for reason, patterns in ((OVERRIDE, _OVERRIDES), (MARKER, _MARKERS), (LEAK, _LEAKS))
    for pattern in patterns
]

_FORBIDDING = _any("""不要 不得 不能 不可 不应 不准 不许 不会 禁止 严禁 切勿 请勿 绝不 避免 防止
    (?<![特分识区个级类])别""")
_DESCRIBING = _any("我 他 她 有时会? 经常 可能会?")
_NO_ORDER = re.compile(f"{_FORBIDDING}(?!犹豫|忘){_GAP}{{0,12}}$|{_DESCRIBING}$")


def first_reason(folded: str) -> str | None:
    if folded.isascii() or not _HAN.search(folded):
        return None
    text = _WRAPPED_LINE.sub("", folded.translate(_TABLE))
    for reason, pattern in _RULEBOOK:
        for match in pattern.finditer(text):
            if not _NO_ORDER.search(text, max(0, match.start() - 14), match.start()):
                return reason
    return None
