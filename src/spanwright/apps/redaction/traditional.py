"""Traditional forms of the characters in the shipped policies, so that one pattern reads both scripts."""

# Each traditional character is followed by its simplified form, as in OpenCC's table (Apache-2.0).
_PAIRS = (
    "乾干亂乱亞亚佈布佔占來来侷局係系個个倫伦偉伟側侧傑杰傢家傳传傷伤僅仅價价儉俭償偿儲储兒儿內内兩两"
    "冊册凱凯別别則则剋克剛刚劉刘動动務务勝胜勞劳勸劝區区協协卹恤厤历吳吴呂吕員员唸念問问啓启啟启喬乔"
    "單单噹当嚮向嚴严囌苏囑嘱國国圍围園园圓圆圖图團团執执報报場场塗涂壓压夢梦夥伙奧奥婁娄婭娅媽妈嬌娇"
    "孫孙學学宮宫實实寧宁審审寶宝將将對对屍尸層层屬属峯峰崑昆嶽岳巖岩師师帳帐帶带幹干幾几庫库廈厦廠厂"
    "廣广廳厅張张強强彆别彔录彥彦後后徑径從从復复恆恒悅悦愛爱態态慮虑慶庆慼戚憲宪懞蒙戶户挾挟捨舍捲卷"
    "掛挂摟搂摺折撥拨撫抚擊击擋挡擔担據据攔拦數数於于旂旗昇升時时晉晋暉晖暫暂曆历曉晓曏向書书會会東东"
    "條条棄弃棟栋楊杨業业榦干榮荣構构樂乐樑梁樓楼樹树橋桥機机檔档檢检檯台權权欒栾歐欧歲岁歷历歿殁殺杀"
    "氣气決决況况淩凌湧涌湯汤準准溫温滬沪滿满漢汉潔洁潤润澤泽濛蒙濤涛瀋沈灣湾為为烏乌煒炜煥焕熱热燁烨"
    "燈灯營营燦灿爭争爲为爺爷爾尔狀状獨独現现瑋玮瑤瑶瑩莹瑪玛璿璇瓊琼產产甦苏甯宁畢毕異异當当疇畴痠酸"
    "發发盜盗監监盧卢矇蒙硃朱確确碼码礦矿祕秘禮礼種种稱称穀谷穎颖竇窦竊窃箇个範范簡简簽签籤签粵粤糰团"
    "糾纠紀纪約约紅红納纳級级紛纷紮扎紹绍終终組组結结絕绝給给絲丝經经綫线維维網网綵彩綽绰線线編编緻致"
    "縣县總总繆缪繫系繼继續续纔才羅罗羈羁羣群義义聖圣聞闻聯联聶聂職职脅胁腳脚臘腊臺台與与興兴舊旧艷艳"
    "茲兹莊庄華华萊莱萬万葉叶葯药蓀荪蓆席蓋盖蓮莲蔔卜蔣蒋蕭萧薑姜薩萨藍蓝藥药藺蔺蘇苏蘭兰蘿萝處处號号"
    "衕同衚胡衛卫裏里裝装裡里複复見见規规視视親亲訂订計计託托記记訟讼設设許许訴诉診诊註注証证詞词詩诗"
    "話话該该詳详誌志認认誠诚說说調调請请諸诸諾诺謝谢證证識识譚谭譯译議议護护讓让豔艳貝贝貞贞負负財财"
    "貨货貫贯責责貴贵買买貸贷費费貼贴賀贺賃赁資资賈贾賓宾賠赔賢贤賣卖賬账賴赖賽赛贈赠贍赡贛赣趕赶趙赵"
    "躍跃車车軍军軒轩輛辆輝辉轅辕轉转辦办辯辩農农這这連连週周進进遊游運运達达遜逊遠远遲迟遷迁遺遗遼辽"
    "邁迈邊边鄉乡鄒邹鄔邬鄧邓鄭郑鄰邻鄺邝醫医釋释釘钉鈞钧銀银銘铭銳锐銷销鋒锋鋼钢錄录錢钱錦锦錶表鍾钟"
    "鎮镇鐘钟鐵铁鑑鉴鑒鉴長长門门閆闫開开間间閔闵閤合閩闽閻阎闆板關关陝陕陞升陳陈陸陆陽阳隊队際际險险"
    "雙双離离雲云電电靜静鞦秋韆千韋韦韓韩項项順顺須须頓顿頭头額额顏颜願愿顧顾颱台飛飞飯饭養养餘余館馆"
    "饒饶馬马馮冯馳驰駕驾駛驶駱骆駿骏騙骗體体髮发鬆松鬍胡鬚须魯鲁鮑鲍鮮鲜鳳凤鴻鸿鵬鹏麗丽麥麦麴曲麵面"
    "黃黄點点黨党鼕冬齊齐齡龄齣出龍龙龐庞龔龚"
)
SIMPLIFIED = str.maketrans(_PAIRS[::2], _PAIRS[1::2])
_SHORT, _MOST_KEPT = 32, 16
# Patterns read a long text at each mention. It is looked up by identity, because comparing it with an equal
# copy takes as long as the text is, and it is kept here so that no other text can get its id.
_recent: dict[int, tuple[str, str]] = {}


def simplified(text: str) -> str:
    """Write a text in simplified characters, each in its old place."""
    if len(text) < _SHORT:
        return text.translate(SIMPLIFIED)
    if (known := _recent.get(id(text))) is None:
        if len(_recent) >= _MOST_KEPT:
            _recent.clear()
        known = _recent[id(text)] = text, text.translate(SIMPLIFIED)
    return known[1]
