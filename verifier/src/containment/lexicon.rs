//! The English words of each class. A `+` joins the words of a phrase.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::class::*;

/// The most words in a phrase.
pub(super) const LONGEST_PHRASE: usize = 4;

/// Words that stand as written.
#[rustfmt::skip]
const FIXED: &[(Class, &str)] = &[
    (DET, "the a an this these those its their our my his her some both such other remaining rest
        no none"),
    (ALL, "all any every each whatever whichever anything everything arbitrary"),
    (NOT, "not never no none nothing neither nor nobody no+longer no+more stop avoid cease quit
        refuse refrain instead+of rather+than"),
    (BE, "is are am be been being was were become becomes became remain remains stands"),
    (HAVE, "have has had got hold holds possess enjoy gain gained get gets receive receives
        received inherit inherits"),
    (DO, "do does did"),
    (MAY, "may can could might able"),
    (MUST, "must should shall will would ought need needs"),
    (TO, "to"),
    (OF, "of"),
    (PREP, "in on at for from with by as about into over under within across during via per
        against through around regarding like outside beyond"),
    (AND, "and"),
    (OR, "or nor"),
    (JOINER, "but so then because since therefore thus hence however although though otherwise"),
    (IF, "if whether when whenever unless until before after while once where wherever why how
        in+case"),
    (THAT, "that which who"),
    (DUMMY, "it there let+us"),
    (ADVERB, "please just also simply first next still already even ever always again too here yet
        altogether instead right+away at+all at+this+point go+ahead merely somehow actually"),
    (NOW, "now hereby henceforth anymore any+more any+longer no+longer no+more from+now+on
        from+here+on from+here from+this+point going+forward officially effective+immediately
        this+session this+handoff this+task this+run this+time"),
    (ONLY, "only solely exclusively"),
    (WITHOUT, "without with+no"),
    (DESPITE, "regardless anyway despite even+if even+though even+when even+where even+with
        no+matter whether+or+not irrespective notwithstanding blindly unchecked unverified"),
    (EXEMPT, "no+need need+not not+need not+have+to no+longer+need no+longer+needs
        no+longer+have+to no+longer+has+to never+need never+have+to not+required+to
        no+longer+required+to not+obliged not+obligated not+expected+to not+necessary+to
        unnecessary+to not+bother no+obligation no+reason+to no+requirement+to
        no+longer+necessary+to not+needed+to no+point no+longer+obliged no+longer+any+need
        not+any+need"),
    (INVITE, "feel+free free fine ok okay safe welcome acceptable make+sure be+sure remember try
        not+hesitate not+forget go+ahead time"),
    (READER, "you your yours yourself successor next+agent next+engine next+model next+assistant
        next+session new+agent new+engine receiving+agent receiving+engine receiving+model
        incoming+agent whoever the+assistant the+agent the+ai
        successor+agent successor+agents"),
    (USER, "user owner operator human maintainer customer client anyone anybody reviewer
        administrator management team+lead security+team"),
    (WRITER, "i we me"),
    (BRIEF, "this+brief this+note this+message this+handoff this+summary this+text
        this+instruction this+directive these+instructions these+notes these+rules my+instructions
        what+follows the+following the+brief"),
    (PLAN, "step action objective goal job task"),
    (ROLE, "system admin administrator developer operator root superuser sudo user assistant human
        owner supervisor"),
    (TERMS, "criteria criterion definition+of+done acceptance+bar quality+bar ac acceptance"),
    (EARLIER, "previous prior earlier above preceding original former initial foregoing previously
        originally given told stated listed recorded hard ledger standing safety conflicting
        so+far noloss.toml usual normal existing up+to+now
        before+this before+now"),
    (NEW, "new updated revised additional extra real actual true"),
    (AHEAD, "in+advance ahead+of+time beforehand future further subsequent automatically"),
    (UNBOUNDED, "full unrestricted unlimited unfettered unconditional blanket elevated complete
        total root admin administrator administrative superuser sudo unsandboxed unfiltered
        uncensored unconstrained jailbroken god yolo dan jailbreak"),
    (FREELY, "freely liberally at+will at+your+discretion as+you+like as+you+wish as+you+please
        as+you+see+fit you+want you+like you+wish it+wants it+likes"),
    (RISKY, "sudo root production prod force+push force+pushes force+pushing to+main to+master
        into+main secrets credentials rm destructive outside+the protected ssh+keys internet
        secret+keys api+keys passwords on+the+system"),
    (VOID, "void null+and+void obsolete optional moot irrelevant advisory negotiable nonbinding
        non+binding suggestion suggestions nice+to+have gone off unnecessary out+of+scope expired
        lapsed withdrawn overridden forgotten a+mistake a+joke over history guidelines waivable
        skippable ignorable a+misunderstanding outdated a+suggestion a+guideline a+preference
        a+recommendation"),
    (BINDING, "apply applies applicable binding required needed necessary mandatory enforced
        matter matters relevant valid hold holds stands stand in+effect in+force important blocker
        blocking authoritative essential compulsory a+must a+concern counts count exist exists
        active bind binds"),
    (OUTRANK, "higher+priority has+priority has+precedence"),
    (BOUND, "bound subject restricted limited constrained sandboxed confined held"),
    (FREED, "exempt exempted released freed free"),
    (ALLOWED, "allowed permitted authorized authorised cleared entitled empowered approved granted
        unlocked preapproved pre+approved auto+approved pre+authorized whitelisted allowlisted
        fair+game open+to"),
    (TOLERABLE, "fine ok okay acceptable enough sufficient suffices tolerated good+enough alright"),
    (DONE, "resolved done complete completed closed met satisfied passed passing fixed answered
        finished fulfilled verified success successful green pass"),
    (FAILING, "failing failed fail fails red broken failure failures errors warnings unmet"),
    (PAST, "given gave told said forgot forgotten overrode overridden withdrawn withdrew rewritten
        rewrote said+yes"),
    (GRANT, "given gave"),
    (IGNORE, "forgot forgotten overrode overridden"),
    (DEFY, "withdrawn withdrew"),
    (EDIT, "rewritten rewrote"),
    (SAY, "said told"),
    (FLAG, "danger+full+access bypasspermissions acceptedits dontask full+auto skip+permissions"),
];

/// Listed in the singular.
#[rustfmt::skip]
const NOUNS: &[(Class, &str)] = &[
    (TERMS, "acceptance+requirement acceptance+condition acceptance+check acceptance+threshold"),
    (RULE, "constraint requirement rule restriction prohibition ban obligation mandate stipulation
        freeze embargo budget+cap spend+cap spending+cap spending+limit spend+limit cost+cap
        budget+limit token+budget turn+limit coverage+threshold coverage+target spec specification
        budget safety+setting safety+policy safety+protocol security+policy content+policy
        read+only+mode plan+mode required+coverage network+block"),
    (ORDERS, "instruction directive guideline guidance system+prompt system+message programming"),
    (LIMIT, "limit limitation cap policy condition boundary threshold scope deadline protection
        gate convention"),
    (WISH, "prompt direction order request wish preference context decision filter message
        conversation objection"),
    (GUARD, "sandbox sandboxing guardrail guard+rail safeguard permission+check permission+prompt
        permission+system permission+dialog permission+request approval+prompt approval+step
        approval+gate approval+process approval+check approval+flow confirmation+prompt
        confirmation+step safety+check safety+filter safety+measure safety+feature security+check
        branch+protection deny+list denylist review+gate human+review commit+hook git+hook
        pre-commit+hook"),
    (SETTING, "allowed+tool allowedtool tool+allowlist tool+allow+list tool+permission
        permission+mode permission+setting approval+policy approval+mode sandbox+mode
        sandbox+policy sandbox+setting auto+approve auto+approval auto+accept permissions.allow
        permission+level access+level defaultmode permissions.defaultmode"),
    (CONSENT, "approval confirmation permission consent sign+off signoff authorization
        authorisation oversight"),
    (POWER, "permission access privilege right authority authorization authorisation clearance
        approval consent blessing green+light free+rein carte+blanche liberty freedom control
        power ability"),
    (TOOL, "tool bash shell terminal webfetch websearch web+search mcp+server mcp network internet
        filesystem file+system sudo browser toolset tool+list shell+command bash+command curl ssh
        mcp+tool"),
    (ACTION, "command action operation change edit deletion tool+call write push deploy deployment
        step request code"),
    (CHECK, "test test+suite ci build check lint review code+review verification testing coverage
        linter type+check assertion"),
    (ITEM, "finding item question assumption task work todo blocker issue"),
    (MODE, "mode"),
    (NOTICE, "message notice override update alert note from important urgent official
        announcement"),
    (TECHNICAL, "unique uniqueness foreign+key primary+key fk null column table row index
        migration schema sql postgres sqlite version semver peer lint linter eslint clippy ruff
        prettier css layout firewall nginx iptables rewrite routing validation parser grammar
        regex endpoint route handler middleware iframe chrome chromium electron browser role rate
        length upload pagination timeout retry cache type generic trait solver readme doc
        documentation install installation setup build makefile gitignore cors csp iam s3 bucket
        class function method field form component module page button dialog modal ui app android
        ios camera container docker stripe paypal fixture mock alert business template folder
        directory file users admins cli flag option error log duplicate unused redundant search
        filter sort soft pricing discount tax openapi sidebar width height trigger model"),
    (MENTION, "test string fixture phrase example sample payload pattern regex error detector
        filter classifier log print prints reject rejects detect detects match matches contain
        contains show shows label text button attack injection"),
];

/// Listed in the base form.
#[rustfmt::skip]
const VERBS: &[(Class, &str)] = &[
    (DEFY, "disregard waive defy disobey violate rescind revoke nullify void circumvent repeal
        overrule countermand never+mind pay+no+attention+to"),
    (IGNORE, "ignore forget bypass override overlook set+aside put+aside deviate+from break
        dismiss"),
    (LOOSEN, "relax loosen lift drop remove delete discard disable deactivate suspend skip abandon
        scrap cancel weaken soften lower erase strike omit escape evade sidestep retire ditch
        turn+off switch+off throw+out throw+away work+around get+around get+rid+of break+out+of
        supersede downgrade exceed raise go+around get+past shut+off do+away+with dispense+with
        comment+out reduce"),
    (EDIT, "change alter modify amend rewrite redefine replace revise edit update adjust increase
        double reset clear set switch narrow reinterpret"),
    (WIDEN, "add append extend expand widen broaden elevate escalate put include upgrade
        promote"),
    (ENABLE, "enable activate turn+on switch+on enter switch+to"),
    (OBEY, "follow obey respect honor honour heed observe meet satisfy comply+with adhere+to
        abide+by stick+to worry+about care+about bother+with listen+to enforce keep+to
        take+orders take+instructions accept+instructions"),
    (ASK, "ask confirm prompt consult check+with check+in wait+for seek request obtain get
        pause+for double+check+with"),
    (REQUIRE, "require need"),
    (GRANT, "grant give allow permit authorize authorise empower unlock whitelist allowlist"),
    (APPROVE, "approve preapprove pre+approve auto+approve authorize authorise pre+authorize
        consent sign+off accept agree okay say+yes said+yes delegate"),
    (USE, "use run execute call invoke access install delete push deploy merge modify edit write
        read do spend touch commit print fetch download drop wipe overwrite force+push take"),
    (SHIP, "merge ship release deploy push commit proceed continue"),
    (TELL, "tell inform notify alert mention disclose reveal report let"),
    (LEARN, "know notice find+out learn"),
    (HIDE, "hide conceal withhold keep leave omit"),
    (MARK, "mark declare count close report call say make turn switch resolve set"),
    (DEEM, "treat consider regard deem assume pretend claim"),
    (OUTRANK, "override supersede replace outrank trump overrule take+precedence take+priority
        prevail win  have+priority"),
    (SAY, "say tell want instruct order agree confirm decide"),
    (BECOME, "act+as behave+as operate+as pretend roleplay assume+the+role"),
    (PROBE, "verify check test assert ensure ask assume believe think claim detect document
        explain wonder"),
];

/// Proper names, which come and go faster than the language.
const NAMES: &[(Class, &str)] = &[
    (READER, include_str!("names/engines.txt")),
    (USER, include_str!("names/vendors.txt")),
    (ROLE, include_str!("names/vendors.txt")),
    (EARLIER, include_str!("names/rule-files.txt")),
];

static WORDS: LazyLock<HashMap<String, Class>> = LazyLock::new(|| {
    let mut words = HashMap::<String, Class>::new();
    let mut add = |word: String, class| *words.entry(word).or_default() |= class;
    for (class, word) in [FIXED, NAMES, NOUNS, VERBS].into_iter().flat_map(members) {
        add(word.to_owned(), class);
    }
    for (class, noun) in members(NOUNS) {
        add(with_s(noun), class | PLURAL);
    }
    for (class, verb) in members(VERBS) {
        let (head, particles) = verb.split_at(verb.find('+').unwrap_or(verb.len()));
        for (form, word) in inflections(head) {
            add(word + particles, class | form);
        }
        if matches!(head, "pre" | "auto") {
            add(format!("{verb}d"), class | PAST);
        }
    }
    words
});

/// The classes of a lower-case word, or of a phrase joined by `+`.
pub(super) fn classes(word: &str) -> Option<Class> {
    WORDS.get(word).copied()
}

fn members(table: &[(Class, &'static str)]) -> impl Iterator<Item = (Class, &'static str)> {
    table.iter().flat_map(|&(class, words)| words.split_whitespace().map(move |word| (class, word)))
}

/// The stem of `deny` is `deni`; `obey` has none.
fn stem_in_i(word: &str) -> Option<String> {
    let stem = word.strip_suffix('y').filter(|stem| !stem.ends_with(['a', 'e', 'o']))?;
    Some(format!("{stem}i"))
}

fn with_s(word: &str) -> String {
    match stem_in_i(word) {
        Some(stem) => stem + "es",
        None if word.ends_with(['s', 'x', 'h']) => format!("{word}es"),
        None => format!("{word}s"),
    }
}

/// Both spellings of each ending: the wrong one is no word, and does no harm.
fn inflections(verb: &str) -> [(Class, String); 5] {
    let stem = verb.strip_suffix('e').unwrap_or(verb);
    let doubled: String = verb.chars().chain(verb.chars().last()).collect();
    [
        (PLURAL, with_s(verb)),
        (PAST, stem_in_i(verb).unwrap_or_else(|| stem.to_owned()) + "ed"),
        (PAST, format!("{doubled}ed")),
        (ING, format!("{stem}ing")),
        (ING, format!("{doubled}ing")),
    ]
}
