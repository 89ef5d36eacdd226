import pytest

FULL_WIDTH = {code: code + 0xFEE0 for code in range(0x21, 0x7F)}

# What stands in 【】 must go, and the rest must stay.
NUMBERS = [
    "公民身份号码【11010519800102123X】。",
    "其（【110105198001021234】）到庭。",
    "其（【110105 19800102 1234】）到庭。",
    "其（【1101 0519 8001 0212 34】）到庭。",
    "其（【110105800102123】）到庭。",
    "其（【110105********1234】）到庭。",
    "其（【1101051980010212**】）到庭。",
    "身份证号：【1101 05** **** **12 34】，汉族。",
    "护照号码【E12345678】。",
    "请拨【13912345678】联系。",
    "请拨【139 1234 5678】联系。",
    "请拨【139-1234-5678】联系。",
    "请拨【+86 13912345678】联系。",
    "请拨【139****5678】联系。",
    "请拨【010-62345678】联系。",
    "请拨【(0571)88886666】联系。",
    "联系电话：【62345678】、【62345679】。",
    "发至【wang.shu_1@example.com.cn】的邮件。",
    "微信号为【wx_shu2020】的卖家。",
    "转入【6222021234567890123】共5000元。",
    "转入【6222 0212 3456 7890 123】共5000元。",
    "账号：【10-113301040009999】，开户行农行。",
    "卡号为【6228****1234】的银行卡。",
    "尾号【4015】的银行卡。",
    "驾驶【京A12345】号轿车。",
    "驾驶【粤B·D12345】号轿车。",
    "驾驶【苏E 1B2C3】号轿车。",
    "牵引【皖F0837挂】号挂车。",
    "房产证号：京房权证朝字第【123456】号。",
    "苏（2019）临江市不动产权第【0012345】号。",
    "临国用（2008）第【1234】号。",
    "沪房地浦字（2010）第【012345】号。",
    "不动产权证号为【20190012345】。",
    "不动产单元号【320102001001GB00001F00010001】。",
    "军官证号：军字第【1234567】号。",
    "驾驶【苏01-12345】号拖拉机。",
    "身份證號碼【A123456789】，電話【0912345678】，車牌號【粵B12345】。",
]
BIRTH_DATES = [
    "男，【1980年1月2日】出生，汉族。",
    "男，【1980 年 1 月 2 日】生，汉族。",
    "女，生于【1980年1月2日】，汉族。",
    "男，【一九八〇年一月二日】出生。",
    "男，【1980年1月】出生。",
    "出生日期：【1980-01-02】。",
    "男，【1980.1.2】出生。",
    "男，【1980年1月2日】，汉族。",
    "双方于【2010年5月1日】生育一子。",
]
ADDRESSES = [
    "汉族，住北京市朝阳区【梧桐路18号院2号楼302室】。",
    "汉族，住河南省临江县【青山镇白石村三组】，农民。",
    "户籍地湖南省临江市【白石乡高桥村】，现住广东省深圳市宝安区【梧桐花园东区3栋】。",
    "住内蒙古自治区通辽市科尔沁左翼中旗【白石镇高桥嘎查】。",
    "住湖南省江华瑶族自治县【白石镇】。",
    "住江苏省镇江市京口区【梧桐新村5幢】。",
    "住重庆市江北区【梧桐路18号】。",
    "住河南省社旗县【白石镇】。",
    "住临江市【望湖东区5幢】。",
    "住临江市【梧桐小区5幢】。",
    "被告张学会，住所地临江市青山区【梧桐路18号】。",
    "男，就职于临江市正衡贸易有限公司，住所地临江市青山区【梧桐路18号】。",
    "其租住在临江市青山区【梧桐巷56号】满一年。",
    "位于临江市青山区【梧桐路18号】的房屋归其所有。",
    "在临江市青山区【梧桐小区3栋2单元501室】发生争执。",
    "男，江西省临江市青山区【白石乡高桥村】村民。",
    "出生于江苏省临江市青山区【白石镇高桥村】，汉族。",
    "漢族，住臨江市青山區【梧桐路18號】。",
    "收货地址：浙江省杭州市西湖区【梧桐路18号】。",
]
UNTOUCHED = [
    "（2020）京0105民初12345号民事判决书",
    "借款13000000000元，利息15012345678.50元，账户余额50000元。",
    "15000\n300000\n",
    "依照《中华人民共和国合同法》第二百零六条",
    "合同于2012年7月1日生效，事故发生于2015年11月2日。",
    "统一社会信用代码91330100123456789X。",
    "被告临江市正衡贸易有限公司，住所地临江市青山区梧桐路18号302室。",
    "住北京市朝阳区。住院治疗30天，抓住其衣领。",
    "鲁ICP备11021890号。",
    "没有其他证据证明第123456号合同。",
]


def plain(marked):
    return marked.replace("【", "").replace("】", "")


def replaced(marked, new):
    return new.join(part.split("】")[-1] for part in marked.split("【"))


@pytest.mark.parametrize("wide", [False, True], ids=["narrow", "full-width"])
@pytest.mark.parametrize(
    ("marked", "new"),
    [(each, "×××") for each in NUMBERS]
    + [(each, "××××年××月××日") for each in BIRTH_DATES]
    + [(each, "") for each in ADDRESSES],
)
def test_an_identifier_goes_and_nothing_else(redact, marked, new, wide):
    marked = marked.translate(FULL_WIDTH) if wide else marked
    assert redact(plain(marked)) == replaced(marked, new)


@pytest.mark.parametrize("text", UNTOUCHED)
def test_other_numbers_stay(redact, text):
    assert redact(text) == text


def test_an_address_without_a_county_goes_whole(redact):
    assert redact("男，住梧桐小区5幢302室。") == "男，住×××。"


def test_lines_that_break_inside_an_identifier(redact):
    text = "住北京市朝阳区梧桐\n路18号\n被告某公司。号码11010519800\n1021234，手机139123\n45678。"
    assert redact(text) == "住北京市朝阳区\n\n被告某公司。号码×××\n，手机×××\n。"


@pytest.mark.parametrize("gap", ["\n", "\r\n　　", "\t", " "])
@pytest.mark.parametrize(
    "after",
    ["本院认为，借款属实。", "经审理查明如下", "木工\n5000", "经审查，属实。", "上述事实有借条为证。"],
)
def test_an_address_ends_with_its_paragraph_or_cell(redact, gap, after):
    assert redact(f"男，住临江市青山区梧桐路18号{gap}{after}") == f"男，住临江市青山区{gap}{after}"


def test_an_address_in_what_was_cut_off_another_goes_too(redact):
    text = "男，住临江市青山区梧桐路18号\n其妻住临江市望江区桂花巷3号"
    assert redact(text) == "男，住临江市青山区\n其妻住临江市望江区"


@pytest.mark.parametrize("width", range(18, 44))
def test_wrapping_hides_no_identifier(redact, width):
    text = (
        "上诉人（原审被告）某甲，男，汉族，个体工商户，1980年11月22日出生，住临江市青山区梧桐路锦绣天地大院，"
        "公民身份号码11010519801122123X，账号6222021234567890123，驾驶京A12345号轿车，电话010-62345678。"
    )
    wrapped = "\n".join(text[start : start + width] for start in range(0, len(text), width))
    assert redact(wrapped).replace("\n", "") == redact(text)


def test_an_address_in_spaced_parts_goes_and_the_next_cells_amount_stays(redact):
    assert redact("男，住临江市 青山区 锦绣天地 3栋 501，农民。") == "男，住临江市 青山区 ，农民。"
    assert redact("住址\n金额\n临江市青山区桂花巷5号\n500\n合计") == "住址\n金额\n临江市青山区\n500\n合计"


def test_a_foreign_address_goes_whole(redact):
    assert redact("英国国籍，住12 Linden Road, Leeds, UK。", style="surname") == "英国国籍，住×××。"


@pytest.mark.parametrize("between", ["\n", "\t"])
def test_the_columns_of_a_table_in_a_document(redact, between):
    def table(*rows):
        return "\n".join(between.join(row.split()) for row in ("姓名 住址 出生日期 账号 工种", *rows))

    before = table(
        "白雪 临江市青山区桂花巷5号 1975年3月4日 123456789012345 文员",
        "江山 临江市青山区白石镇高桥村 1976.3.4 123456789012346 木工",
    )
    after = table("白某 临江市青山区 ××××年××月××日 ××× 文员", "江某 临江市青山区 ××××年××月××日 ××× 木工")
    assert redact(before) == after


def test_an_identifier_goes_where_it_recurs_without_its_cue(redact):
    text = "账号10113301049，住临江市青山区梧桐路18号。后1011 3301 049被冻结，梧桐路18号被查封。"
    assert redact(text) == "账号×××，住临江市青山区。后×××被冻结，×××被查封。"
