"""Numbers go unless they are plainly harmless. What stands in 【】 must go, and the rest must stay."""

import random
import re

import pytest

GONE = [
    "邮箱为【sean.o'brien@example.com】。",
    "发至【józef.müller+sąd@example.de】的邮件。",
    "邮箱：【望舒@例子.中国】。",
    "发至【wangshu(at)163.com】的邮件。",
    "货款已汇入【GB82WEST12345698765432】。",
    "货款已汇入【DE89 3704 0044 0532 0130 00】，共5000元。",
    "电话为【139.1234.5672】。",
    "留的号码是【008613912345678】。",
    "请拨【(+86)13912345678】联系。",
    "请拨【010-62345678转801】联系。",
    "手機【0912-345-678】，另有【(02)2345-6789】。",
    "请拨【+852 9123 4567】或【9123 4568】。",
    "他说号码是【一三九一二三四五六七八】。",
    "永久居留证号码：【USA110080010212】。",
    "证号【911840198001021234】。",
    "身分證統一編號：【B123456780】號。",
    "香港居民，【A123456(7)】。",
    "持【E12345678】号护照。",
    "持【12345】号居留证。",
    "残疾人证号【11010519800102123X42】。",
    "用号码为【2837461950】的QQ号联系买家。",
    "支付宝号【wang_1980】。",
    "住院号【20160206】，保单号【PDAA201611010000012345】，社保号【54321】。",
    "VIN码【LSVAU2180N2183294】。",
    "驾驶【鲁01/12345】号拖拉机。",
    "騎乘【560-TAH】號普通重型機車。",
    "車牌號碼【ABC-1234】號。",
    "订单编号：【201113441208110822】。",
    "纸条上写有【83746195】，字迹清楚。",
    "纸条上写有 【83746195】 ，字迹清楚。",
    "纸条上写有【8374 6195 2231】，字迹清楚。",
    "纸条上写有【83746195】万某不认。",
    "厂房\t12345678\t【283746195012】\n设备\t2345678\t【0837461】",
    "序号\t学号\t金额\n1\t【20193417】\t5000\n2\t【20193582】\t6000",
]
KEPT = [
    "借款12345678元，本金23456789，合计3456789.25，价款人民币￥45678912。",
    "计算为1234567×30%=370370.1，即1234567+2345678=3580245。",
    "持有12345678股，面积2345678平方米，赔偿1234567美元，共1 234 567 890元。",
    "于2016-02-06、2016.2.6、20160206、06/02/2016，2016-02-06 10:30:00，2008-2013年，2016.02.06-2017.03.08。",
    "（2020）京0105民初1234567号，竹监鉴字第1100001475号函，法释〔2016〕19号第1234条。",
    "第1577021号商标、7182790号注册商标，专利号ZL201230430088.2，GB/T32504-2016，GB18667-2002。",
    "组织机构代码：58371082-0，注册号320584600861484。",
    "1 1234567 23456789\n2 7654321 98765432\n3 -1234568 1234.5678",
    "5100 3000 2000 1000\n6000 12000 30000 4000",
    "项目\t金额\n厂房\t12345678\n设备\t23456789012",
    "| 厂房 | 12345678 |\n| 设备 | 2345678 |",
    "有户籍证明、云溪市人民法院判决书、户籍资料、道路交通事故认定书。",
]


@pytest.mark.parametrize("marked", GONE)
def test_a_number_goes_and_nothing_else(redact, marked):
    assert redact(re.sub("[【】]", "", marked), style="surname") == re.sub("【.*?】", "×××", marked)


@pytest.mark.parametrize("text", KEPT)
def test_harmless_numbers_stay(redact, text):
    assert redact(text) == text


@pytest.mark.parametrize("gap", [" ", "\t"])
def test_a_long_table_of_amounts_stays(redact, gap):
    rng = random.Random(0)
    rows = (gap.join(str(rng.randrange(200, 10 ** rng.randint(5, 8))) for _ in range(4)) for _ in range(100))
    text = "损失如下。\n" + "\n".join(rows)
    assert redact(text) == text


def test_a_home_in_the_facts_goes_without_a_county(redact):
    assert redact("把他带到柳溪镇望江路602室自己家中。") == "把他带到×××自己家中。"


def test_english_and_polish_street_addresses_go(redact):
    text = "其住处为14 Harrow Lane, Leeds LS1 4AB，后迁至ul. Długa 12/3。"
    assert redact(text, style="surname") == "其住处为×××, Leeds ×××，后迁至×××。"


def extending(tmp_path, lines):
    (tmp_path / "own.toml").write_text(f'extends = "strict"\n{lines}', encoding="utf-8")
    return tmp_path / "own.toml"


def test_a_kind_that_a_policy_keeps_is_not_masked_as_a_long_number(redact, tmp_path):
    policy = extending(tmp_path, '[identifiers."phone number"]\nmask = "never"')
    text = "请拨13912345678，或拨010-62345678，号码为13912345679，纸条上写有83746195。"
    assert redact(text, policy=policy) == text.replace("83746195", "×××")


def test_long_numbers_can_be_kept(redact, tmp_path):
    policy = extending(tmp_path, '[identifiers."long number"]\nmask = "never"')
    assert redact("纸条上写有83746195。", policy=policy) == "纸条上写有83746195。"
