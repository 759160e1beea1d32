"""When two short Japanese phrases say the same thing, without a dictionary or an analyser.

A phrase's gist is its set of content units: each kanji, and the start of each word in kana.
Particles, endings and polarity are dropped, so the test errs towards "the same".
"""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from itertools import combinations

Gist = frozenset[str]
_KANJI, _HIRAGANA, _KATAKANA = "㐀-鿿々", "ぁ-ゖ", "ァ-ヺー"
_JAPANESE = f"[{_KANJI}{_HIRAGANA}{_KATAKANA}、。]"
_WORD = re.compile(f"[{_KANJI}]+|[{_HIRAGANA}]+|[{_KATAKANA}]+|[^\\W{_JAPANESE[1:-1]}]+")
_UNIT = re.compile(
    f"([{_KANJI}])|([{_KATAKANA}]{{1,3}})[{_KATAKANA}]*|([^\\W{_JAPANESE[1:-1]}]+)"
    # A word in hiragana starts the phrase or follows a particle. Light verbs say nothing.
    f"|(?:^|(?<=[をがにへはでとのも]))(?![をがにへはでとのもてたる]|す[るれ]|し[たてなよまち]|され|な[るっりらいくけきか]|"
    f"あ[るっり]|い[るたくっな]|だ|こと|ほし|から|よ[うく]|ま[でたす]|[おご][{_KANJI}])([{_HIRAGANA}][{_HIRAGANA}ー]{{1,2}})"
)
_TO_HIRAGANA = {code: code - 0x60 for code in range(ord("ァ"), ord("ヶ") + 1)}
_MAX_EXTRA_UNITS, _MAX_UNITS = 2, 16

# Common words with several spellings, and a few plain synonyms. The list is model-written.
_SPELLINGS = """
    美味し=おいし=旨=うま(?=[いかそ]) 面白=おもしろ 嬉し=うれし 楽し=たのし 悲し=かなし=哀し
    寂し=さびし=さみし=淋し 可愛=かわい 綺麗=きれい=キレイ=奇麗 怖=こわ(?=[いかく])=恐
    眠=ねむ=寝=就寝 暇=ひま=ヒマ 疲れ=つかれ 頑張=がんば 腹=おなか 腹空=腹が?(?:す[いく]|減)=空腹
    喉=のど=ノド 渇=乾 潰=つぶ(?=[しす]) 酔=酔っ?(?:ぱら|払) 遭=あ(?=う) 見=観=み(?=る$|たい$)
    聞=聴 買=購入 帰=帰宅 外出=出かけ=出掛け=でかけ 友達=友人=友だち=ともだち 子供=子ども=こども
    本読=読書 貰=もら(?=[いうっえわ]) 取=と(?=る$|れる$) 引=ひ(?=く$) 分か=わか(?=[るらっり])
    良=よ(?=い$|かった) 怪我=けが=ケガ 風邪=かぜ(?=を) 飯=ごはん 全=すべて
    体=身体=からだ(?=[をがに]) 持=も(?=つ$) 多=たくさん=沢山 でき=出来 話=はなし=会話=喋=しゃべ
    会=逢 起=目を?覚=目が覚 片付=片づ=かたづ 面倒=めんどう 痩=やせ 癒=いや(?=さ) 欲し=ほし(?=い)
    スマホ=スマートフォン パソコン=pc ゴミ=ごみ タバコ=たばこ=煙草 辛=つら(?=い) 懐か=なつか
    恥=はず(?=か) 驚=びっくり=ビックリ
"""


def normal(text: str) -> str:
    """
    >>> normal(" Ｘ が　走る ")
    'X が 走る'
    """
    return " ".join(unicodedata.normalize("NFKC", text).split())


def joined(text: str) -> str:
    """Without the spaces that segmenting adds.

    >>> joined("Ｘ が New York へ 行く")
    'XがNew Yorkへ行く'
    """
    return re.sub(f"(?<={_JAPANESE}) | (?={_JAPANESE})", "", normal(text))


def is_segmented(text: str) -> bool:
    return joined(text) != normal(text)


def needs_segmenting(text: str) -> bool:
    return not is_segmented(text) and bool(re.search(_JAPANESE, text)) and len(words(text)) > 1


def words(text: str) -> list[str]:
    """Runs of one script, which stand in for words.

    >>> words("Xが本を読む")
    ['X', 'が', '本', 'を', '読', 'む']
    """
    return _WORD.findall(normal(text))


@lru_cache(1)
def _respelling() -> tuple[re.Pattern[str], list[str]]:
    groups = [re.split(r"(?<!\?)=", group) for group in _SPELLINGS.split()]
    return re.compile("|".join(f"({'|'.join(others)})" for _, *others in groups)), [
        g[0] for g in groups
    ]


def gist(text: str) -> Gist:
    """
    >>> gist("Xが夜更かしする") == gist("Ｘ が 夜更かし を する")
    True
    """
    plain = re.sub(r"^x[がはも]|[^\w ]", "", joined(text).casefold())
    pattern, canonical = _respelling()
    plain = pattern.sub(lambda found: canonical[(found.lastindex or 1) - 1], plain)
    units = ["".join(found).translate(_TO_HIRAGANA) for found in _UNIT.findall(plain)]
    return frozenset(units or [plain[:2]])


def narrower(whole: Gist) -> Iterator[Gist]:
    """The gist, and its subsets that lack up to two units. Each counts as a paraphrase of it."""
    for extra in range(
        min(_MAX_EXTRA_UNITS, len(whole) - 1) + 1 if len(whole) <= _MAX_UNITS else 1
    ):
        yield from map(frozenset, combinations(whole, len(whole) - extra))


def are_paraphrases(one: str, other: str) -> bool:
    """
    >>> [are_paraphrases("Xが車を運転する", each) for each in ("Xが運転する", "Xが車を洗う")]
    [True, False]
    """
    smaller, larger = sorted(map(gist, (one, other)), key=len)
    return smaller in narrower(larger)
