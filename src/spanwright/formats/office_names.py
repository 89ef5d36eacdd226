"""The names that Word, Excel and WPS give their own styles, themes and fonts, which are nobody's words."""

import regex

_STYLE = regex.compile(
    r"""(?x)(?:[\d\W_]|(?i:char|html|toc|web)
    |正文|[标標][题題]|副|页[眉脚码]|頁[首尾碼]|[批脚尾题]注|[註注][解腳释]|框|文[本字]|主[题題]|引用|字符|字元|样式|內文
    |目录|索引|列[表出]|清單|段落|项目符号|编号|接续|默认|預設|字[体型]|普通|表格|无|网[站格]型?|首行|缩进|纯|日期|称呼|结束语|签名
    |已访问的|访问过的|超级?链接|超連結|要点|强调|不?明显|参考|书籍|间隔|修订|占位符|文档结构图|预设格式|未处理的提及|行号|图表
    |[浅深彩]色|中等深浅|底纹|着色|颜色|常规|一般|好|差|适中|汇总|计算|货币|百分比|千位分隔|警告|解释性|检查|链接|单元格|输[入出]
    |(?i:normal|default|paragraph|font|table|grid|list|light|medium|dark|colorful|shading|accent|heading|header|footer
      |title|subtitle|body|text|quote|intense|subtle|strong|emphasis|reference|book|caption|macro|bullet|number
      |continue|no|spacing|balloon|comment|annotation|subject|footnote|endnote|hyperlink|followed|page|plain|indent))++"""
)
_THEME = regex.compile(
    r"""(?x)(?:Office|WPS|LibreOffice)\b[\d\W]*(?:Theme|主[题題]|佈景主題|テーマ|테마)?[\d\W]*
    |暗香扑面|凤舞九天|龙腾四海|行云流水|跋涉|沉稳|穿越|顶峰|都市|华丽|活力|技巧|聚合|流畅|模块|平衡|市镇|视点|透视|凸显
    |夏至|元素|纸张|质朴|中性|自定义[\d\W]*"""
)
_FONT = regex.compile(
    r"\A\p{ASCII}*\Z|[体體楷隶]|[仿中标大报书]宋|[雅细大中]黑|[幼细准]圆|新魏|等[线線]|明朝|\A@?(?:方正|华文|汉仪|苹方)"
    r"|[\p{Katakana}\p{Hangul}]"
)


def is_stock_style(name: str) -> bool:
    return _STYLE.fullmatch(name) is not None


def is_stock_theme(name: str) -> bool:
    return _THEME.fullmatch(name) is not None


def is_stock_font(name: str) -> bool:
    return _FONT.search(name) is not None
