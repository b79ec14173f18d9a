"""The changes that one clause asks for. It is first put into a plain form, and then read by its verb."""

from dataclasses import replace

from editval.judges.standard.understanding.changes import Change, appears, becomes, described, gains, goes, placed
from editval.judges.standard.understanding.clauses import NEXT_VERB
from editval.judges.standard.understanding.lexicon import (
    is_deed,
    joined,
    pairs,
    participle,
    pattern,
    starts,
    whole,
    within,
    without,
    words,
)
from editval.judges.standard.understanding.nouns import Noun, property_of, read_noun, split_list
from editval.judges.standard.understanding.requests import Refusal
from editval.judges.standard.understanding.statements import predicated, read_statement

_CREATE = r"(?:create|generate|make|produce|render|give me|show me)"
_PICTURE = r"(?:(?:the|this|my) (?:\w+ )*?<scene>(?! frame)|this|it)"
_NEW_PICTURE = rf"(?:{_CREATE}|<changing> {_PICTURE} (?:in)?to) (?:one|an? (?:\w+ )?(?:<scene>|version))"
_SUBJECT = r"(?:(?:let|make|have|what if|can|could) )?(.+?) (?:<modal> |does |do )?(?:<linking> )?(?:now )?"
_STYLED = r"change the picture to \1\2"
#: Other ways to say a plain command. Each that fits the whole clause is applied, in this order.
_PLAIN_FORMS = {
    r"(?:what|how) <modal> .+? (?:look|be)(?: like)? if (.+)": r"let \1",
    r"(?:show me )?(?:what|how)(?: <modal>| does)? (.+?)(?: would)? looks?(?: like)?(?: as)? (.+)": r"let \1 be \2",
    rf"{_NEW_PICTURE} (?:(?:where|in which) (.+)|of (the .+ \w+ing\b.*))": r"let \1\2",
    rf"{_CREATE} (an? .*?(?:<scene|style>|version))(?: (?:of|from) {_PICTURE})((?: with | in ).*)?": _STYLED,
    rf"{_CREATE} (an? .*?(?:<scene>|version|animation))((?: with | in ).*)?": _STYLED,
    rf"(?:use|draw {_PICTURE} in) (.*<style>.*)|((?:at |in )?(?:<weather> ?)+)": _STYLED,
    r"(?!<changing|removing|adding>)((?:(?!the )\S+ ){0,4}(?:style|painting|sketch))( of(?: \S+){1,4})?": _STYLED,
    r"make (the \w+ of .+ to .+)": r"change \1",
    r"substitute (an? .+) for (the .+)": r"replace \2 with \1",
    r"(?:re)?(?:build|craft|construct|sculpt|carve|mold|create|remake) (the .+?) (?:using|from|out of|with|in) (.+)"
    r"|make (the(?: \w+){1,2}) from (?!<determiner>)(.+)": r"let \1\3 be made of \2\4",
    r"(?:(?:i |we )?do not (?:want|need|like)(?: to see)?|no more|without|(?:make it )?stop(?= <weather>)) (.+)"
    r"|(?:stop|end|clear) (the <weather>)"
    r"|(?:let |can |could )?there (?:<modal> )?(?:<linking> no|not be) (?:more )?(.+)": r"remove \1\2\3",
    rf"{_SUBJECT}(?:(?:not|no longer) (?:be )?<having>|<having> no|(?<=be )without) (.+)": r"remove \2 from \1",
    rf"{_SUBJECT}(?:disap+ears?|vanish(?:es)?|go away|not be (?:there|visible)|gone|removed|deleted)": r"remove \1",
    r"(?:take|get|cut|pull|wipe|clear|edit) (.+? (?:out|off|away|from)\b.*)": r"remove \1",
    r"(?:turn|switch|shut|power) (on|off) (.+?)( with .+)?": r"let \2 be \1\3",
    r"(?:turn|switch|shut) ((?:(?! (?:in)?to ).)+?) (?:back )?(on|off)(?: (?:in|at) .+)?": r"let \1 be \2",
    r"(?:light up|illuminate) (<determiner> .+)|light (<determiner> (?:\w+ )?<lamp>.*)": r"let \1\2 be lit",
    r"(?:extinguish|blow out|put out|unplug) (<determiner> .+)": r"let \1 be unlit",
    r"set (?:(.+) (?:on fire|ablaze|alight)|fire to (.+))": r"let \1\2 be on fire",
    r"relight\b.*? (?:with|to|using|as) (.+)": r"change the lighting to \1",
    r"(?:adjust|apply|use) .+? to (make the .+|(?:brighten|darken) .+)": r"\1",
    r"(?:brighten|lighten)(?: up)?( .+)?": r"increase the brightness of\1",
    r"(?:darken|dim)( .+)?": r"decrease the brightness of\1",
    r"<enlarging> (<determiner> .+)|scale (.+) up\b.*": r"increase the size of \1\2",
    r"<shrinking> (<determiner> .+)|scale (.+) down\b.*": r"decrease the size of \1\2",
    r"(?:put|place) on (?!the |top )(.+)|(?:add|put|place) ((?:to|on|in) the .+?),? (an? .+)": r"add \1\3 \2",
    r"(replace|swap|change) the (<number>) (.+ (?:with|for|to|into) )\2 (.+)": r"\1 all the \3\4",
}
_REFRAMING = r"(?:flip|mirror|rotate|crop|resize|upscale|extend|outpaint|uncrop|expand|pan|straighten|sharpen|denoise)"
_UNITS = (
    r"(?:years?|degrees?|percent|times|feet|foot|meters?|inch|inches|cm|kg|am|pm|o'clock|bit|halves|steps)\b|<body>"
)
_COUNT = rf"(?:<number>|(?<![\w.-])\d+)(?![\w-])(?! (?:{_UNITS})| ?%)"
_COUNTING = (
    r"\b(?:only|just|exactly|but) (?:one|a single)\b|\b(?:number|count|amount) of\b|\b(?:fewer|as many)\b"
    rf"|\b(?:second|third|fourth|fifth) [\w ]+ from the\b|{_COUNT}"
)
#: Words that turn a request around or make another, and that no reading of a plain form takes in.
_LEFT_OVER = (
    r"\b(?:not|no|never|less|least|except|unless|nor|other than|apart from|but|opposite of|anything)\b(?!-)|n't\b"
    r"|.(?<!as )(?<!what )(?<!about )(?<!happen )\bif\b|. (?:add|remove|delete|erase|replace) (?:<determiner>|it)\b"
    r"|^if | where |^<adding|removing> [^,(]* or |\bor (?:an?|<color>) "
)
_TO = r"(?<!next)(?<!close)(?<!attached)(?<!due) (to) (?!the (?:left|right)\b.* (?:to|into|with) )"
#: What stands between the old and the new, the likeliest first.
_AFTER_REPLACE = (r" (with|by|for) (?=an? |some )", r" (with|by|for) ", r" (into) ", _TO)
_AFTER_CHANGE = (rf" (into) |{_TO}|,? (so)(?: that)? (?=<determiner>|it |he |she |they )", r" (for|with|by|as|using) ")
_LAST_RESORTS = (r" (in) (?=an? |.*<style|color_noun>|<color>)", r"^(to|into|with) ")
_SIDE = r"(?:(?:the|its|his|her) )?(?:far )?(?:left|right|top|bottom|center|middle|side|front|back|camera)\b"
_VERTICAL = {"raise": "up", "lift": "up", "elevate": "up", "lower": "down", "center": "center", "centre": "center"}
_WHERE_TO = (
    r" (?:(?:<degree>|further|farther) )*(?:(?<!next )(?<!close )to|towards?|onto|into|closer|nearer|further|farther"
    r"|away|higher|so|(?<!the )(?:lower|(?:up|down|left|right|back|forward)(?:wards?)?))\b"
)
_GAPPED = r"(make|let|have|turn|paint|change|replace) (.+?)(?:,? and|,) ((?:the|his|her|its) .+|.+ (?:to|into) .+)"
_VAGUE = r"(?:an? )?(?:better|nicer?|good|great|different|another|else|other|new|(?:something|suitable|the same).*)?"
_HANDLING = (
    r"(?!(?:make|have|give|get|use|do|keep|leave|take|look|try|let(?! go)|adjust) )(\w+)"
    r"(?: (up|down|out|off|over|away|around|back|forward|open|apart|on|go))?(?: on| of)?"
    r" ((?:<determiner>|it|him|them|one|left|right)\b.*)"
)


def read_clause(clause: str) -> list[Change]:
    """By the first reading that fits all of it. The list is empty if none does."""
    clause = pattern(r"\bless (\w+)").sub(lambda less: pairs("lessened").get(less[1], less[0]), clause)
    for form, plain in _PLAIN_FORMS.items():
        clause = without(r"\s", fits.expand(plain)) if (fits := whole(form, clause)) else clause
    # "The two signs" are there already, and need no counting.
    if within(_COUNTING, without(rf"\b(?:the|these|those|all|both|his|her|its|their|on|in) {_COUNT}", clause)):
        raise Refusal("cannot count")
    if within(_LEFT_OVER, clause):
        return []
    # "Make the car red and the bus blue" leaves out its second verb.
    if gapped := whole(_GAPPED, clause):
        first = _read(f"{gapped[1]} {gapped[2]}")
        if first and first[0].kinds != "action" and (second := read_clause(f"{gapped[1]} {gapped[3]}")):
            return first + second
    found, parts = _read(clause), pattern(NEXT_VERB).split(clause, maxsplit=1)
    if parts[1:] and not (found and found[-1].kinds == "action"):
        first, second = map(read_clause, parts)
        return first + second if first and second else []
    return found


def _read(clause: str) -> list[Change]:
    readings = (_reframing, _scaling, _removing, _giving, _changing, _moving, _adding, _handling, read_statement)
    return next((found for reading in readings if (found := reading(clause)) and all(map(_is_sound, found))), [])


def _is_sound(change: Change) -> bool:
    """Whether its names look like names. A reading that has swallowed part of a sentence into one is wrong."""
    kinds, noun, result, _ = change
    names = (noun.name, result) if within("addition|removal|parts", kinds) else (noun.name,)
    if any(within(r"(?<!\bof )<unnameable>(?!-)|'s$|^<preposition>(?!-)", name) for name in names):
        return False
    if kinds in ("size", "position_replacement"):
        return bool(noun.name) and not noun.is_scene
    no_object = "object" in kinds and within(r"\b(?:image$|version$|of me$|is |are |should )", result)
    return bool(kinds) and not no_object and not whole(_VAGUE, result)


def _reframing(clause: str) -> list[Change]:
    if starts(rf"{_REFRAMING}(?: (?:the|this) (?:\w+ )*?<scene>(?! frame)|$| \w+ly$)", clause):
        raise Refusal("does not judge flips, crops or the sharpness of the whole picture")
    if zoom := starts(r"zoom (?:(in)|out)\b(?: on (.*))?", clause):
        target = "close-up view" if zoom[1] else "wide view from far away"
        return [Change("viewpoint", read_noun(zoom[2] or ""), target)]
    if whole(rf"(?:colou?ri[sz]e|restore|add colou?r)(?: and \w+)?(?: {_PICTURE})?", clause):
        return [Change("style", Noun(), "a sharp modern color photograph")]
    if camera := whole(r"(?:move|rotate|tilt|pan|shift|raise|lower|orbit|turn|pull) the camera (.+)", clause):
        return [Change("viewpoint", Noun(), f"view with the camera {camera[1]}")]
    shown = whole(r"(?:<showing>|generate|create|give me|make(?= an? )|render|draw|produce) (.+)", clause)
    if shown and (side := whole(r"the (back|front|side|top|rear|underside) of (.+)", shown[1])):
        return [Change("viewpoint", read_noun(side[2]), f"from the {side[1]}")]
    if shown and (view := within("<view>", shown[1])):
        noun = read_noun(without(r"^.*\bof (?=the )", shown[1]))
        target = view[0] if within("^from|view", view[0]) else f"{view[0]} view"
        return [Change("viewpoint", noun if noun.definite and not within("<view>", noun.name) else Noun(), target)]
    return read_statement(f"have {shown[1]}") if shown and starts("<showing>", clause) else []


def _scaling(clause: str) -> list[Change]:
    if not (turned := whole(r"(?:(<increasing>|raise)|<decreasing>|lower) (.+?)(?: of)?", clause)):
        return []
    more, named = bool(turned[1]), read_noun(without(r"(?<=of )the (?:size|brightness) of ", turned[2]))
    kind, noun = property_of(named)
    if kind == "size":
        return [Change("size", noun, "larger" if more else "smaller")]
    if named.head in ("contrast", "glow", "luminescence"):
        return [Change("lighting", noun, f"{'strong' if more else 'weak'} {named.head}")]
    if kind == "lighting" or named.head in ("light", "sunlight"):
        return [Change("lighting", noun if kind else Noun(), "brighter" if more else "darker")]
    if whole("(?:colou?r )?(?:saturation|vibrancy|vibrance)|colou?rs", named.name):
        return [Change("color", Noun(named.owner), "vivid" if more else "muted")]
    return []


def _removing(clause: str) -> list[Change]:
    if kept := whole(r"<extracting> (.+?)(?:,? and the .*)?", clause):
        return [goes("the background")[0]._replace(noun=read_noun(kept[1]))]
    return goes(gone[1]) if (gone := whole(r"<removing> (.+)", clause)) else []


def _giving(clause: str) -> list[Change]:
    gift = r"(?:give|hand|offer|feed) "
    if given := whole(gift + r"((?!the |her |him |it |them ).+?) to (.+)", clause):
        return gains(read_noun(given[2]), given[1])
    given = (
        whole(r"<covering>(?: up)? ((?:the|this|that|his|her|its|their|it|him|them)\b.*?) (?:with|in) (.+)", clause)
        or whole(gift + r"(him|it|them|her(?! \w+ an? )) (.+)", clause)
        or whole(gift + r"(.+?)(?<! with)(?<! in)(?<! on)(?<! of)(?<! and) ((?:an?|some|more|another) .+)", clause)
        or whole(gift + r"(the (?:\S+ ){0,2}?<person>(?: on the \w+)?) (.+)", clause)
        or whole(gift + r"(the (?:<adjective|color|larger|smaller|state> )*\S+) (.+)", clause)
    )
    return gains(read_noun(given[1]), given[2]) if given else []


def _changing(clause: str) -> list[Change]:
    """Commands that name an old and a new: "turn the dolphin into an orca"."""
    if not (change := whole(r"(?!(?:swap|switch).* (?:positions|places)\b)(<changing|coloring>) (.+)", clause)):
        return []
    verb, text = change[1], change[2]
    posed = whole(r"(.+?)(?::|,| by)(?: (?:making|having) (?:him|her|it|them))? (.+)", text)
    if posed and " to " not in posed[1] and property_of(read_noun(posed[1]))[0] == "action":
        return becomes(read_noun(posed[1]), posed[2])  # "adjust his posture, leaning forward"
    links = (*(_AFTER_REPLACE if starts("replace|swap|substitute", verb) else _AFTER_CHANGE), *_LAST_RESORTS)
    if link := next(filter(None, (within(each, text) for each in links)), None):
        return _from_old_to_new(verb, text[: link.start()], link[link.lastindex or 0], text[link.end() :])
    if verb in words("coloring") and not read_noun(text).definite:
        return appears(text)
    found = read_statement(f"make {text}") if verb in words("coloring") or verb in ("turn", "render", "set") else []
    return found if found and not within("action|replacement|addition", found[0].kinds) else []


def _from_old_to_new(verb: str, old: str, link: str, new: str) -> list[Change]:
    old, _, earlier = old.partition(" from ")
    noun = read_noun(old)
    if property_of(noun)[0] == "action":
        return becomes(noun, new)
    if old.endswith("ing action"):  # whose subject is not named
        return [Change("action", Noun(), new)]
    if link == "so":
        own = whole(r"(?:it|he|she|they) (.+)", new)
        return predicated(noun, own[1]) if own else read_statement(new)
    if link == "to" and starts(_SIDE, new) and verb in ("turn", "shift", "set", "transfer", "translate"):
        return []  # a turn or a move, which are read elsewhere
    if link == "to" and starts(r"(?:\w+ly )?(?!look like|make|drink)(?:<verb|having>|face|stand|rest) ", new):
        return predicated(replace(noun, name=noun.owner, owner="") if noun.owner and noun.is_a("body") else noun, new)
    if starts(r"\w+ing\b", earlier) and is_deed(earlier) and not read_noun(new).is_a("place"):
        return [Change("action", noun, new)]
    olds = split_list(old) if starts("the .* and the ", old) and not within("<background>", old) else [old]
    return [found for each in olds for found in becomes(read_noun(each), new)]


def _moving(clause: str) -> list[Change]:
    move = whole(r"(<moving>) (?:(up|down) )?(.+)", clause)
    if not move or not (named := read_noun(move[3])).definite or move[1] == "drop":
        return []
    verb, text = move[1], without(r" from (?:(?! to | onto ).)+(?= (?:to|onto) )", move[3])
    cut = within(_WHERE_TO, text) or within(" <preposition>", text)
    noun, where = (read_noun(text[: cut.start()]), text[cut.start() + 1 :]) if cut else (named, move[2] or "")
    if (verb in _VERTICAL and named.owner) or named.is_a("body") or starts("<body> and", named.name):
        return []  # a pose
    if verb in ("put", "lay", "set") and whole("up|down", where):
        return [Change("action", noun, where)]
    if verb in words("adding") and starts(r"in the <background>", where):
        return appears(text)
    return becomes(noun, where) if noun.is_scene else [placed(noun, _VERTICAL.get(verb, where))]


def _adding(clause: str) -> list[Change]:
    if not (added := whole(r"(<adding>|use(?=.* instead))(?: in| up(?= an? ))? (.+)", clause)):
        return []
    new = read_noun(added[2])
    is_handled = new.is_a("body") or whole("up|down", new.rest) or not starts("add|in|apply|put|place|pour", added[1])
    return [] if new.definite and is_handled else appears(added[2])


def _handling(clause: str) -> list[Change]:
    """Commands that leave an object in a state or a pose: "melt the snowman", "raise her arm"."""
    if not (done := whole(_HANDLING, clause)):
        return []
    verb, particle = done[1], done[2]
    noun = replace(read_noun(done[3]), which=read_noun(without(r" (?:to|towards?) .*", done[3])).which)
    is_movement = verb in words("verb", "noun_or_verb", "moving")
    if is_movement and noun.is_a("body") and (noun.definite or starts("one|an? \\w+$|left|right", done[3])):
        owner = noun.owner or ("person" if starts("hand|arm|finger|thumb", noun.head) else "")
        return [Change("action", Noun(owner, noun.which), joined(verb, particle, "the", noun.name, noun.rest))]
    if property_of(noun)[0]:
        return []
    results = pairs("leaving")
    if state := results.get(joined(verb, particle or noun.rest)) or results.get(verb):
        if noun.is_a("background"):
            return [Change("background", Noun(), f"{state} background")]
        manner = noun.rest if starts(r"in half|into |in two|open|flat", noun.rest) else ""
        form = described(noun, state) if whole("<color|shape>", state) else None
        return [form or Change("state", noun, joined(state, manner))]
    is_aimless = verb in words("moving") and verb != "drop" and not noun.rest and not particle
    if not is_movement or is_aimless or noun.is_scene:
        return []
    manner = "" if verb in ("open", "close", "shut") else joined(particle, noun.rest)
    aim = within(r"\b(?:to|so (?:that )?(?:it|he|she|they)) ((?:\w+ly )?(?:<verb|linking>|faces?|stands?)\b.*)", manner)
    return [Change("action", noun, aim[1] if aim else joined(participle(verb), manner))]
