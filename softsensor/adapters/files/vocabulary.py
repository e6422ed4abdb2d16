"""The words that historians and labs put in headers and cells. Case, spaces and punctuation do not count."""

import re
from functools import lru_cache

from softsensor.adapters.files import limits
from softsensor.adapters.files.columns import fold


@lru_cache(maxsize=50_000)
def _bare_forms(text: str) -> set[str]:
    """With and without a closing bracket. `#` is read aloud, as in `Sample #`, so `#REF!` becomes `noref`."""
    text = text[: limits.CELL_CHARACTERS]
    forms = (text, re.sub(r"(?<=\S)\s*[(\[（].*", "", text))
    return {re.sub(r"\W", "", fold(form).replace("#", "no")) for form in forms}


class Words:
    """Alternatives, separated by white space; each is a regular expression for a whole name."""

    def __init__(self, alternatives: str) -> None:
        self._pattern = re.compile("|".join(alternatives.split()))

    def __contains__(self, text: str) -> bool:
        return any(map(self._pattern.fullmatch, _bare_forms(text)))


_TIME = (
    "date|time|stamp|zeit|datum|fecha|hora|heure|tempo|tijd|czas|дата|время|времени"
    "|时间|時間|日期|时刻|日時|日付|時刻|시간"
)
TIME = Words(
    f"""(local|utc|event|source|server|log|record|unix)?({_TIME}|data)({_TIME}|and|[иey])*(string|utc|gmt|local|m?s)?
    tstamp epoch unix utc uhrzeit zeitstempel horodatage 时间戳 (от)?меткавремени"""
)
_DONE = "(sampled|drawn|taken|collected|reported)"
_SETTING = "(zone|correction|format|base|pref|step|interval|offset)"  # as in the title line `Time Zone, Local`
MENTIONS_TIME = Words(f"ts dt (?!.*{_SETTING}$).*({_TIME})(?!out).* .*{_DONE}(at|on) {_DONE}")
HOUR = Words(
    """hours? hr clock (sampl(e|ing))?time stunde (uhr)?zeit hora heure
    час время(отбора)? 小时 时 (采样|取样)?时间"""
)
ELAPSED = Words(".*(elapsed|relative|runtime|uptime).* (time|zeit|t)(s|sec|seconds|ms|min|minutes|h|hours)")
MINUTES = Words("minutes? 分钟? минуты?")
SECONDS = Words("sec(onds?)? 秒 сек(унды?)?")
MILLISECONDS = Words("millitm milliseconds? msec ms mcgstimems 毫秒 мс")
DRAWN = Words(".*(sampl|draw|taken|collect|probe|muestr|coleta|prélèv|采样|取样|отбор).*")
REPORTED = Words(
    """.*(report|result|approv|authori[sz]|releas|complet|enter|entry|validat|modif|updat|export|freigabe|ergebnis).*
    .*(报告|报出|审核|发布|完成|录入|结果|результат|выдач|отч[её]т|ввод|готов|утвержд).*"""
)
EXPORTED = Words(".*(export|modif|updat).*")
ANALYSED = Words(".*(analy|test|分析|化验|检测|检验|анализ|испытан).*")
RECEIVED = Words(".*(receiv|login|logged|eingang|送样|收样|接收|поступ|доставк|регистр).*")
START = Words("(start|begin|from)(time|date|timestamp)? (time)?from 开始时间 (время|дата)?начал[оа] stop")

TAG = Words(
    """(tag|var|variable|point|pipoint|item|signal|sensor|channel|series|metric)(name|id|index|path)?
    (param|parameter|attribute)(name|id)?
    field valueid nodeid (component|analyte|analysis|test|property|determinand)(name)? messstelle
    位号 点名 测点(名称?)? 标签名?称? 变量名?称? 参数名?称? (分析|检测|化验|检验)?项目(名称)? 指标(名称)? 组分(名称)?
    (имя|наименование)?(тега?|тэга?|параметра?|сигнала?|переменн(ая|ой)|показател[ья]|компонента?)"""
)
TAG_ROW = Words("tag(name|no|comment)?s? (signal|channel)?name 位号 名称")  # the key of a row that names the columns
SOURCE = Words("datasource")  # the tag in PI Vision's exports, and the controller in others
LIKE_A_TAG = re.compile(r"(?=.{2,80}$)(?=.*[^\W\d])\w\S*[\d_.]\S*")
NAME = Words("name 名称 имя наименование")
VALUE = Words(
    """(var|tag|real|float|numeric|measured|process|result|reported)?(value|val)y? (lab|test)?result reading pv
    (mess)?wert ergebnis valor valeur resultado (数|测量|检测|变量|实测|当前|历史)?值
    (分析|检测|化验|检验)?结果 значение результат"""
)
PLACE = Words(
    """(sampl(e|ing))?(point|location|place|site)(name|id)? stream station(name|id)? device(name|id)?
    tags equipment asset element measurement host (采样|取样)(点|地点|位置|部位)(名称)? 样品名称 设备(名称)?
    (точка|место)отбора(пробы?)? объект"""
)
PRODUCT = Words("(product|material)(name)? 物料(名称)? 产品(名称)? продукт")
GRADE = Words("(product)?(grade|recipe|mode)(name|code|id)? product(name|code)? 牌号 марка sorte")
BATCH = Words("(batch|lot|charge)(id|no|nr|number|code)? (run|vial|bottle)(id|no|number) replicate 批号 批次 партия")
SAMPLE_ID = Words(
    """(sample|lab|lims)(id|no|nr|number|code|ref) proben?(nr|nummer|id)
    样品?(编号|号|id) 样本编?号 (no|номер|шифр|код)пробы"""
)
IDENTIFIER = Words("(sensor|device|station|tag|point|unit|machine|line|value|variable)?id tagindex")
SAMPLE = Words("sample probe проба 样品")
UNIT = Words(
    "(eng|engineering)?units? uom eu unitofmeasure einheit unidade? unité (计量|工程)?单位 ед(иниц[аы])?(изм(ерения)?)?"
)
BOOKKEEPING = Words(
    r"""no nr number id index idx row(no|id|number)? record(no|id|number)? unnamed\d* table flags? marker internal
    (comment|remark|note)s? description message(count)? annotated substituted shift year month day week minute
    operator analyst 序号 编号 备注 班次 年 月 日 noпп пп номер смена примечани[ея] комментари[йи] год месяц день"""
)
STATISTIC = Words("(min|max)(imum)?(value)? (avg|average|mean)(value)? 最[大小]值 平均值 мин макс среднее")
SUMMARY = Words("summary stat(istic)?s? overview 汇总 统计 сводка")
TOTAL = Words("totals? sum average mean 合计 平均值? итого среднее")
LIMIT = Words(
    ".*(limit|spec(ification)?|target|uncertainty|上限|下限|норма)(min|max|low|high)? min max lsl usl lod loq"
)

_QUALITY = "quality(?:code|flag|detail)?|validity|qualität|质量码?|质量戳|品质|качество|достоверность"
QUALITY = Words(f"(opc|data|tag|数据|код)?({_QUALITY}|качества) q")
STATUS = Words("(result|sample|value)?(status|state)(code)? 状态 статус состояние")
TRUE_IF_GOOD = Words("validity (is)?valid (is)?good достоверность")
TRUE_IF_BAD = Words("(is)?questionable (is)?bad invalid")
QUALITY_SUFFIX = re.compile(rf"(.+?)[\s._:(\[-]*(?:{_QUALITY}|status(?:code)?|状态|статус|(?<=[\s._])q)[)\]]?", re.I)

ON = Words(
    """on true yes run(ning)? start(ed)? open(ed)? active enabled? online energi[sz]ed ein an ja wahr marche vrai
    开 开启 运行 启动 是 вкл(ючено?)? да работа открыто? истина"""
)
OFF = Words(
    """off false no stop(ped)? notrunning closed? shut inactive disabled? offline deenergi[sz]ed aus nein falsch arrêt
    faux 关 关闭 停止 停机 否 выкл(ючено?)? откл стоп останов закрыто? ложь"""
)

GOOD = Words("good.* ok valid normal gut 好 良好 正常 有效 хорош.* норма достоверн.*")
BAD = Words(
    """bad.* uncertain.* invalid questionable suspect doubtful .*error .*timeout (comm|sensor|device)fail.* stale
    rejected cancell?ed void(ed)? deleted retracted pending notconnected outofservice schlecht ungültig
    坏.* 无效 作废 故障 不确定 плох.* недостоверн.* ошибка отмен.* аннулир.*"""
)
NO_VALUE = Words(
    """(na|nan|null|none|nil|nd|inf|infinity|нд)? undefined missing
    no(na|null|value|div0|ref|name|num|нд|знач|дел0)
    no(good)?data.* nosample noresult shutdown intfshut ptcreated scanoff configure calcfailed calcoff arcoffline
    (over|under)(range)? burnout outofserv unitdown notconnect .*notfound .*nogooddata.* failed
    无 无数据 未检 未测 нет(данных)?"""
)
BEYOND_LIMIT = ("<", ">", "≤", "≥", "＜", "＞")


def is_no_value(word: str) -> bool:
    return word in NO_VALUE or word in BAD or word.startswith(BEYOND_LIMIT)


BASE_UNIT = r"g|t|m|l|L|Pa|bar|W|Wh|VA|VAr|var|V|A|J|N|Hz|S|s|mol|eq|B|Ω|Па|г|т|м|л|Вт|В|А|Гц|моль"
_PLAIN_UNIT = (
    r"(?:wt|vol|mol|mass)?[ .]?%[ .]?(?:RH|H|wt|vol|w/w|v/v|масс|об)?\.?"
    r"|‰|[°º]\s?[CFС]?|deg\s?[CF]|[CFK]|Mil|Bil|pp[mbt][vw]?"
    r"|psi[ag]?|bar[ag]|atm|mmHg|mmH2O|rpm|RPM|pH|NTU|FNU|cP|cSt|Nm3|lbs?|gpm|ft|h|hr|min|d|dB|lx|°?Bx|Brix|ч|мин|с|кгс|об"
)
_ONE_UNIT = rf"(?:{_PLAIN_UNIT}|(?:mc|мк|[kMGmμunchdкМмсд])?(?:{BASE_UNIT})[23]?)"
# For text in NFKC form, where ℃ is °C and ³ is 3.
UNIT_OF_MEASURE = re.compile(rf"{_ONE_UNIT}(?:\s?[/·*]\s?{_ONE_UNIT}){{0,3}}")
