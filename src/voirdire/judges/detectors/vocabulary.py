"""Words that say nothing of a conversation's subject, and words that say the same thing."""

_GRAMMAR = """
a about above after again against ago all almost along already also although always am among an and another
any anybody anyone anything anyway are around as at away back be because been before being below between
both but by can cannot cant could did didnt do does doesnt doing dont down during each either else even ever
every everything few for from further had has have having he her here hers herself him himself his how
however i if im in into is it its itself ive just least less let lets many may maybe me might mine more most
much must my myself neither never no none nor not nothing now of off on once one ones only onto or other
others our ours out over own per perhaps quite rather really same shall she should since so some somebody
someone something soon still such than that thats the their theirs them then there these they this those
though through to too under until up upon us very via was we were what whatever whats when where whether
which while who whom whose why will with within without would yet you your youre yours yourself
"""
_LIGHT = """
able actually ask asked asking bit come comes currently exactly get gets getting give given go goes going
gonna got just kind kindly know like little look looking looks lot made make mean mind need needed needs
possible provide said say see seem seems share sort take tell thing things think told try trying use want
wanted wanna usually way wish wondering
"""
_COURTESY = """
absolutely afraid ah alright apologies apologise apologize appreciate assist assistance awesome bye
certainly cheers completely cool course dear definitely excellent fine frustrated frustrating frustration
glad good goodbye great happy hear hello help helping hey hi hmm hope inconvenience lovely madam nice nope
oh ok okay patience perfect please pleasure right sir sorry sounds sure thank thanks today totally truly
understand unfortunately welcome well wonderful uh um huh haha wow yeah yep yes
"""
_EMPTY = "am an and are at be been did do doe for in is it just of on or so that the to too was with"
EMPTY = frozenset(_EMPTY.split())
FILLER = frozenset(f"{_GRAMMAR} {_LIGHT} {_COURTESY}".split())

_SAME_THING = """
problem issue trouble matter wrong fault difficulty, detail information info specifics describe explain
elaborate clarify description, check verify investigate review examine inspect, restart reboot, wait hold
bear moment shortly minute, contact reach, team colleague specialist, agent human representative operator,
parcel package shipment, deliver delivery arrive arrival, ship dispatch, refund reimburse repay, buy bought
purchase, book reserve reservation, change modify amend alter edit, cancel cancellation, pay paid payment,
price cost fee, bill invoice, login signin logon, broken broke damaged faulty defective cracked, fix repair
solve resolve, late delayed overdue, send sent resend, find found locate, email mail, phone telephone
mobile, website site webpage page portal, item product, process progress underway, choose pick select prefer
"""
SYNONYMS = tuple(group.split() for group in _SAME_THING.split(","))
