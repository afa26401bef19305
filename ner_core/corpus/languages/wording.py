"""How a language words what the results must recognise: credit lines, names, and talk of a page's own object."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from re import Pattern

_NEVER = re.compile("(?!)")
_NO_VALUE = frozenset({"unknown", "n/a", "na", "none", "null", "undated"})


def _credit(kinds: str, more: str) -> Pattern[str]:
    """A word such as Photo and a colon, up to the end of the brackets or the line."""
    return re.compile(rf"(?:^|(?<=[(（\[【.|/-]))\s*(?:{kinds})\s*[:：][^)）\]】]*|{more}", re.IGNORECASE)


@dataclass(frozen=True)
class Wording:
    credit: Pattern[str]  # the stretch of a sentence that names a photographer, a writer or a source
    no_value: frozenset[str] = _NO_VALUE  # what stands in a field that nobody filled in

    # Of people and organisations. Words are in lower case.
    honorifics: frozenset[str] = frozenset()
    titles: frozenset[str] = frozenset()  # honorifics that are no part of a name even with a capital
    one_letter_names: frozenset[str] = frozenset()  # which are no initials
    native_word: Pattern[str] = _NEVER  # without accents; people whose names are all such words go by the given name
    company_kinds: tuple[str, ...] = ()  # which the name of a firm, a club or a paper may stand without
    optional_words: tuple[str, ...] = ()  # which do not tell one organisation from another
    abbreviations: Mapping[str, str] = field(default_factory=dict)

    # Of objects.
    this_object: Pattern[str] = _NEVER
    other_objects: Pattern[str] = _NEVER  # comparisons, and talk of a whole kind
    preamble: Pattern[str] = _NEVER  # all that stands before a fact in a sentence that leaves out its subject
    find_spots: tuple[Pattern[str], ...] = ()  # group 1 is where the sentence's subject was found
    finds_something: Pattern[str] = _NEVER  # opens what follows a place, where the verb has an object of its own
    site: Pattern[str] = _NEVER  # a kind of place where things are found
    kept_by: Pattern[str] = _NEVER  # ends what stands before the subject's keeper, or opens what follows it
    made_in: Pattern[str] = _NEVER  # group 1 is a date of making, as in a reign mark


PLAIN = Wording(credit=_credit("[pf]h?otos?|video", "©.*"))

_FOUND_AT = r"(?i:found|excavated|unearthed|discovered)(?: in \d+)? (?:in|at|near) "
_PLACE = r"(?:the )?([A-Z][\w'’-]*(?:(?:,| of| near| in)? [A-Z][\w'’-]*){0,6})"

ENGLISH_WORDING = Wording(
    credit=_credit(
        "photo(?:graph)?s?|images?|pictures?|illustration|video|source|credit",
        r"^\(?(?:(?:additional )?reporting|editing|writing|photo(?:graph)?s?) by .*|©.*",
    ),
    no_value=_NO_VALUE | {"not known", "not recorded", "unrecorded", "unidentified", "n.d."},
    titles=frozenset({"mr", "mrs", "ms", "miss", "dr", "prof", "professor", "sir", "dame", "rev", "president"}),
    optional_words=("the", "and", "of", "inc", "ltd", "limited", "llc", "plc", "corp", "corporation", "co"),
    abbreviations={"univ": "university", "dept": "department", "assn": "association", "intl": "international"},
    this_object=re.compile(r"\b(?:this|these)\b|^(?:it|they)\b", re.IGNORECASE),
    other_objects=re.compile(r"\b(?:similar|compar\w+|another|other|also|such|often|usually)\b", re.IGNORECASE),
    preamble=re.compile(rf"\s*(?:{_FOUND_AT}(?:the )?)?"),
    find_spots=(re.compile(rf"\b{_FOUND_AT}{_PLACE}"),),
)

_FOUND = "(?:出土|出水|发现|发掘|采集)"
_IN_CLAUSE = r"[^，。；,;：:\s]"
_DATE = r"(?:[\d一二三四五六七八九十〇○零廿元]+(?:世纪|年代[初中末]?期?|年|月|日)[初末春夏秋冬间]?[)）]?)"

CHINESE_WORDING = Wording(
    credit=_credit(
        "摄影|图片?|供图|来源|图片来源|撰稿人?|作者|编辑|责任编辑|责编|记者|审核|校对|文",
        r"[(（](?:记者|通讯员|摄影)[^)）]*|[(（][^()（）]{2,20}[摄供]图?[)）]|^[^，。]{2,20}[ /]摄$",
    ),
    no_value=_NO_VALUE | {"未知", "不详", "不明", "无", "暂无", "待考", "待定", "其他", "年代不详", "时代不详"},
    this_object=re.compile(
        r"(?<![与和同跟因由在于如从至彼为据对])(?:此(?![类种型式外后前时地处墓窑])|该(?![类种地墓窑遗])"
        r"|这(?![类种些里一样])|本[器品件幅])"
    ),
    other_objects=re.compile(
        "类似|相似|相类|相同|相近|近似|一致|同样|同类|[此这该][类种]|[与和同][此藏]|^[与和跟]|亦|原作|来看|[也亦还均都多常皆]曾?(?:有|见|出土|发现|在|藏|为)"
        "|曾在|一般|往往|主要|大量|大批|最早|首次|得名|命名|故名|始于|始见|源于|以来|流行|盛行|仿|摹|根据|例如|另|等地"
    ),
    preamble=re.compile(
        rf"(?:{_DATE}|\w{{2,3}}[一二三四五六七八九十廿元]+年|[据相]?传[闻说]?|[原系为是于在现前]|{_FOUND}[于自在]|[\s，,(（-])*+"
    ),
    find_spots=(
        re.compile(rf"{_FOUND}[于自]({_IN_CLAUSE}{{2,40}}?)(?:[中内里]?(?:[，。；,;\s]|$))"),
        re.compile(
            rf"(?:^|(?<=[，。；,;\s]))(?:{_IN_CLAUSE}*(?:{_DATE}[在于从]?|[在于从为是系]|据传|相传)|[传原])?+"
            rf"({_IN_CLAUSE}{{2,40}}?)[中内里]?(?:所|被|曾|考古)?{_FOUND}+(?![于自有了过])"
        ),
    ),
    finds_something=re.compile(rf"{_IN_CLAUSE}{{0,4}}?{_FOUND}++(?![时后]){_IN_CLAUSE}"),
    site=re.compile("墓|遗址|窖藏|地宫|天宫|塔|窑址|沉船|祭祀坑|[村乡镇县]|M[0-9]"),
    kept_by=re.compile("(?:藏于?|收藏[在于]|入藏|调?拨交?|捐[赠献][给予]?|移交)$|^[收所珍]?藏(?!有)"),
    made_in=re.compile(r"[“\"「]((?:大[明清])?\w\w)(?:年[制造製]|御制|年款)"),
)

VIETNAMESE_WORDING = Wording(
    credit=_credit(
        r"(?:ảnh|video|clip|nguồn|đồ họa|đồ hoạ|biểu đồ|thực hiện|nội dung|thiết kế|bài và ảnh)(?: \w+){0,3}",
        r"\((?:theo|nguồn) [^)]*|^\(?theo(?: [^\s,:]+){1,6}$",
    ),
    no_value=_NO_VALUE | {"không rõ", "chưa rõ", "không có", "chưa xác định"},
    honorifics=frozenset(
        {"ông", "bà", "anh", "chị", "cô", "chú", "bác", "em", "bé", "cháu", "cụ", "thầy", "ts", "hlv"}
    ),
    one_letter_names=frozenset({"ý"}),
    native_word=re.compile("(?:ngh?|nh|ch|gh|gi|kh|ph|qu|th|tr|[bcdghklmnprstvx])?[aeiouy]{1,3}(?:ch|ng|nh|[cmnpt])?"),
    company_kinds=("tổng công ty", "công ty", "tập đoàn", "ngân hàng", "câu lạc bộ", "hãng tin", "hãng", "báo", "tờ"),
    optional_words=("và", "tỉnh", "thành phố", "cổ phần", "trách nhiệm hữu hạn", "một thành viên", "trường", "tmcp"),
    abbreviations={
        "ubnd": "ủy ban nhân dân",
        "hđnd": "hội đồng nhân dân",
        "tand": "tòa án nhân dân",
        "vksnd": "viện kiểm sát nhân dân",
        "tp": "thành phố",
        "tphcm": "thành phố hồ chí minh",
        "hcm": "hồ chí minh",
        "đh": "đại học",
        "clb": "câu lạc bộ",
        "bv": "bệnh viện",
        "cp": "cổ phần",
        "ctcp": "công ty cổ phần",
        "tnhh": "trách nhiệm hữu hạn",
        "mtv": "một thành viên",
        "bhxh": "bảo hiểm xã hội",
        "gtvt": "giao thông vận tải",
        "csgt": "cảnh sát giao thông",
        "gd đt": "giáo dục đào tạo",
        "lđ tb xh": "lao động thương binh xã hội",
        "tn mt": "tài nguyên môi trường",
        "nn ptnt": "nông nghiệp phát triển nông thôn",
    },
    this_object=re.compile(r"\bnày\b|^(?:hiện vật|đây là)", re.IGNORECASE),
    other_objects=re.compile(r"\b(?:tương tự|giống|khác|cũng|thường|loại này)\b", re.IGNORECASE),
)
