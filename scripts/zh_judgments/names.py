"""Invented names of the origins that Chinese judgments have, put together from common parts."""

from collections.abc import Callable, Sequence
from random import Random

from pypinyin import lazy_pinyin

COMPOUND_SURNAMES = "欧阳 司马 上官 诸葛 司徒 皇甫 令狐 夏侯 慕容 端木 申屠 公孙 宇文 闻人 呼延 张简 范姜"
UYGHUR = """
买买提 麦麦提 艾力 吐尔逊 吐尔洪 阿不都 阿布都拉 热合曼 克里木 玉素甫 司马义 依明 亚森 艾山 吾斯曼 努尔
肉孜 尼亚孜 托合提 艾尔肯 库尔班 哈力克 沙吾提 卡德尔 阿迪力 艾合买提 木合塔尔 斯拉木 伊布拉音 吾买尔
塔依尔 巴哈提 帕提古丽 阿依古丽 古丽娜尔 热孜万 阿依努尔 玛依拉 米日古丽 迪丽拜尔 茹仙 吐尼沙 阿孜古丽
布海力且 海日尼沙 再乃甫 叶尔肯 努尔兰 别克 加娜尔 赛力克 哈依拉提 木拉提 地力夏提 肖开提 居来提 凯赛尔
乃比 外力 祖丽皮亚 热娜 曼苏尔
"""
UYGHUR_ENDINGS = "江 古丽 汗 拉 丁 别克 尼沙 阿吉"
TIBETAN = """
扎西 次仁 卓玛 多吉 格桑 尼玛 达瓦 拉姆 旺堆 顿珠 洛桑 丹增 索朗 普布 巴桑 边巴 央宗 平措 曲珍 德吉 才让
仁青 加措 旦增 白玛 贡布 泽仁 桑杰 群培 罗布 央金 措姆 拉毛 东周 尕藏 更登 益西 土登 阿旺 江措 俄色 旺姆
才旦 南杰
"""
MONGOLIAN = """
巴特尔 乌兰 其其格 格日乐 朝鲁 乌云 那顺 斯琴 高娃 图雅 额尔敦 毕力格 巴图 宝音 孟和 苏和 达来 哈斯 娜仁
吉日嘎拉 呼格吉勒 敖登 萨仁 阿拉腾 道尔吉 布和 恩和 满都拉 巴雅尔 朝克图 青格勒 特木尔 乌力吉 陶格斯
德力格尔 赛音
"""
YI_CLANS = "吉克 沙马 阿西 曲比 吉火 海来 阿苏 马海 吉木 勒尔 俄木 莫色 阿说 尔古 的日 吉伍 比补 洛古"
YI_NAMES = "拉哈 阿呷 木乃 伍各 子聪 日哈 尔布 阿依 拉体 么惹作 小兵 有色 石布 克布 伍沙 俄日 曲布 友呷"
DAI = "罕 温 光 香 应 叫 坎 燕 扁 糯 甩 龙 旺 保 恩 庄 勐 拉"
JAPANESE_SURNAMES = (
    "佐藤 铃木 高桥 田中 渡边 伊藤 山本 中村 小林 加藤 吉田 山田 松本 井上 木村 清水 山口 池田 石川 长谷川"
)
JAPANESE_NAMES = (
    "太郎 一郎 健太 大辅 直树 裕子 美咲 诚 浩二 和夫 惠子 由美 秀树 正雄 隆 俊介 真理子 良一 雅彦 修"
)
WESTERN = """
约翰 大卫 迈克尔 彼得 罗伯特 詹姆斯 托马斯 丹尼尔 安德烈 玛丽 安娜 伊丽莎白 凯瑟琳 苏珊 娜塔莎 谢尔盖
伊万 史密斯 约翰逊 威廉姆斯 布朗 琼斯 米勒 戴维斯 威尔逊 泰勒 安德森 穆勒 施密特 马丁 加西亚 伊万诺夫
穆罕默德 侯赛因
"""
LATIN = """
John David Michael Peter Robert Maria Anna Susan Ahmed Carlos Ivan Pierre Hans Kim Park Lee Smith Brown
Miller Wilson Garcia Muller Rossi Silva Khan Singh Kumar Hassan Okoro Petrov Tanaka Nguyen Tran Pham Le
Van Thi Minh Huong Dewi
"""
NICKNAME_STARTS = "阿 阿 阿 小 小 老 老 大 二 黑 肥"
NICKNAME_ENDS = "哥 姐 仔 子 叔 娃 妹 头 佬 儿"
NICKNAMES = (
    "胖子 瘦子 光头 眼镜 猴子 耗子 黄毛 刀疤 卷毛 麻子 老鬼 老三 老五 大头 小白 黑子 铁蛋 山鸡 土豆 豆豆 毛毛"
)


class Names:
    """Draws names. Han ones are made of the surnames and given names in ``seen``, newly paired."""

    def __init__(self, seen: Sequence[str], random: Random) -> None:
        self._random = random
        self._surnames = [name[0] for name in seen]
        self._distinct_surnames = sorted(set(self._surnames))
        self._given = sorted({name[1:] for name in seen})

    def any(self) -> str:
        shares: dict[Callable[[], str], int] = {
            self.han: 70, self._uyghur: 7, self._tibetan: 5, self._mongolian: 5, self._south_western: 3,
            self._japanese: 3, self._western: 2, self._latin: 3, self._pinyin: 1, self.nickname: 1,
            self._surname: 4,
        }  # fmt: skip
        return self._random.choices(list(shares), list(shares.values()))[0]()

    def han(self) -> str:
        """A rare surname is drawn far more often than it occurs."""
        choice = self._random.choice
        if self._random.random() < 0.02:
            return self._of(COMPOUND_SURNAMES) + choice(self._given)
        return choice(choice([self._surnames, self._surnames, self._distinct_surnames])) + choice(self._given)

    def taiwanese(self) -> str:
        """Some married women put the husband's surname before their own."""
        return (self._random.choice(self._surnames) if self._random.random() < 0.12 else "") + self.han()

    def nickname(self) -> str:
        core = self._random.choice(self.han())
        forms = [self._of(NICKNAME_STARTS) + core] * 2 + [core + self._of(NICKNAME_ENDS), self._of(NICKNAMES)]
        return self._random.choice(forms)

    def _surname(self) -> str:
        return self._random.choice(self._surnames)

    def _of(self, parts: str) -> str:
        return self._random.choice(parts.split())

    def _one_or_two(self, parts: str, joiners: Sequence[str]) -> str:
        first = self._of(parts)
        is_whole = len(first) > 2 and self._random.random() < 0.4
        return first if is_whole else first + self._random.choice(joiners) + self._of(parts)

    def _uyghur(self) -> str:
        ending = self._of(UYGHUR_ENDINGS) if self._random.random() < 0.25 else ""
        return self._one_or_two(UYGHUR, ["", "", "·", "·", "."]) + ending

    def _tibetan(self) -> str:
        return self._of(TIBETAN) + self._random.choice([self._of(TIBETAN)] * 4 + ["措", "吉", "加", ""])

    def _mongolian(self) -> str:
        return self._one_or_two(MONGOLIAN, [""])

    def _south_western(self) -> str:
        dai = self._of("岩 玉") + self._of(DAI) + self._of(DAI)
        return self._random.choice([self._of(YI_CLANS) + self._of(YI_NAMES)] * 2 + [dai])

    def _japanese(self) -> str:
        return self._of(JAPANESE_SURNAMES) + self._of(JAPANESE_NAMES)

    def _western(self) -> str:
        return self._one_or_two(WESTERN, ["·"])

    def _latin(self) -> str:
        name = " ".join(self._of(LATIN) for _ in range(self._random.choice([2, 2, 3])))
        return self._random.choice([name, name.upper()])

    def _pinyin(self) -> str:
        surname, *given = lazy_pinyin(self.han())
        name = f"{surname} {''.join(given)}"
        return self._random.choice([name.title(), name.upper()])
