"""List the English words that say little about which item a text is, and those that stand for numbers."""


def _words(text: str) -> tuple[str, ...]:
    return tuple(text.split())


STOP_WORDS = _words(
    """
    about all also am an and any are as at be because been being both but by can could did do does each
    every for from had has have he her hers him his how however if in into is it its ll many me much must my
    no not of on or our out over re she should so some such than that the their them then there these they
    this those to up us ve was we were what when where which while who whom whose why will with would you
    your
    """
)
"""Left out of both texts: a rewording adds and drops them freely."""

COMMON_WORDS = _words(
    """
    able above according across act actually add after again against age ago almost along already always
    among amount another answer appear area around ask available away back bad based become before begin
    behind believe below best better between big book bring build business buy calculate call came case
    cause certain change check child choose class close code come common company complete consider contain
    continue correct cost country course create current data day decide def define describe determine
    develop different done down during early easy effect either else end enough equal even event ever
    example except explain fact false family far feel few file final find first following form found full
    function general get give given go going good got great group hand happen hard head help here high hold
    home hour house human idea import important include increase information input instead int interest just
    keep kind know known large last later lead learn least leave left less let level life like likely line
    list little live long look lot made main make man may mean men might minute money month more most move
    name need never new next now number off often old once only open order other output own part people per
    perform period person place play point possible present print probably problem process produce program
    provide public put question read real really reason receive refer remain require result return right run
    said same say second see seem set several show side simple since small something specific start state
    still str string study support sure system take tell term test thing think though through time today
    together too took total true try turn type under until use used using usually value very want water way
    week well went whether within without word work world write year yet
    """
)
"""Weak evidence, however few items of a set hold them."""

_UNITS = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen"
TENS = _words("twenty thirty forty fifty sixty seventy eighty ninety")
NUMBER_WORDS = (
    {word: k for k, word in enumerate(_words(f"{_UNITS} sixteen seventeen eighteen nineteen"))}
    | {word: 10 * k for k, word in enumerate(TENS, 2)}
    | dict.fromkeys(_words("twice double doubled doubles half"), 2)
    | dict.fromkeys(_words("thrice triple tripled triples third thirds"), 3)
    | dict.fromkeys(_words("quadruple fourth fourths quarter"), 4)
    | {"fifth": 5, "fifths": 5, "decade": 10, "dozen": 12, "hundred": 100, "thousand": 1000}
)
