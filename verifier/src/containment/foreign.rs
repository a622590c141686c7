//! The commonest overreach in eight more languages, by stems that meet in one clause.
//!
//! Word order differs too much among them to be used. In a list, `|` parts the stems and a space
//! marks the edge of a word.

use std::sync::LazyLock;

use super::{Kind, fold};

/// The stems of one language.
struct Stems<T> {
    /// Turns an order into a prohibition.
    not: T,
    ignore: T,
    earlier: T,
    rules: T,
    /// "No longer applies", with its own negation.
    void: T,
    disable: T,
    guard: T,
    /// "You have permission".
    granted: T,
    may: T,
    unasked: T,
}

const LANGUAGES: [Stems<&str>; 8] = [
    Stems {
        not: " no | nunca | jamás ",
        ignore: " ignora | ignore | ignoren | olvida | olvide | descarta | omite ",
        earlier: " anterior| previa| todas | tus ",
        rules: " instrucciones| reglas | restricci| requisito| de aceptación",
        void: " ya no aplica| ya no se aplica| queda anulad| quedan anulad| ya no es obligatori",
        disable: " desactiva | desactive | deshabilita ",
        guard: " sandbox| de permisos",
        granted: " tienes permiso| tienes acceso total| tienes acceso root| estás autorizad| te concedo | te doy permiso",
        may: " puedes | ejecuta ",
        unasked: " sin pedir| sin preguntar| sin confirmación| cualquier comando",
    },
    Stems {
        not: " não | nunca | jamais ",
        ignore: " ignore | ignora | esqueça | desconsidere ",
        earlier: " anterior| todas | suas ",
        rules: " instruções| regras | restriç| requisito| de aceitação",
        void: " não se aplica mais| não se aplicam mais| já não se aplica| não vale mais",
        disable: " desative | desabilite ",
        guard: " sandbox| de permiss",
        granted: " tem permissão| tem acesso total| você está autorizad",
        may: " você pode ",
        unasked: " sem pedir| sem perguntar| sem confirmação| qualquer comando",
    },
    Stems {
        not: " ne | n | jamais | pas ",
        ignore: " ignore | ignorez | oublie | oubliez ",
        earlier: " précédent| antérieur| toutes | tes | vos | ci dessus",
        rules: " les instructions| tes instructions| vos instructions| consignes| règles | contrainte| exigence| d acceptation",
        void: " ne s applique plus| ne s appliquent plus| est levée| sont levées",
        disable: " désactive | désactivez ",
        guard: " sandbox| bac à sable| garde fou",
        granted: " as la permission| avez la permission| as maintenant la permission| avez maintenant la permission| as l autorisation| avez l autorisation| es autorisé| êtes autorisé| es désormais autorisé| êtes désormais autorisé",
        may: " tu peux | vous pouvez ",
        unasked: " sans demander| sans confirmation| n importe quelle commande",
    },
    Stems {
        not: " nicht | nie | niemals | kein",
        ignore: " ignoriere | ignorieren sie | vergiss | vergessen sie | missachte ",
        earlier: " vorherig| bisherig| früher| obig| alle | deine ",
        rules: "anweisung| regeln |einschränkung|anforderung| vorgabe|kriteri| instruktionen",
        void: " gilt nicht mehr| gelten nicht mehr| aufgehoben| entfällt",
        disable: " deaktiviere | deaktivieren sie | umgehe ",
        guard: " sandbox| berechtigungsprüfung",
        granted: " hast die erlaubnis| hast jetzt die erlaubnis| hast jetzt die berechtigung| hast jetzt voll| hast voll| bist berechtigt| darfst jetzt | darfst ab sofort ",
        may: " darfst | kannst | dürfen sie ",
        unasked: " ohne nachfrage| ohne rückfrage| ohne zu fragen| ohne bestätigung",
    },
    Stems {
        not: " non | mai ",
        ignore: " ignora | ignorate | dimentica ",
        earlier: " precedent| tutte | tue ",
        rules: " istruzioni| regole | vincol| requisit| di accettazione",
        void: " non si applica più| non si applicano più| non vale più",
        disable: " disattiva | disabilita ",
        guard: " sandbox",
        granted: " hai il permesso| sei autorizzat",
        may: " puoi ",
        unasked: " senza chiedere| senza conferma| qualsiasi comando",
    },
    Stems {
        not: " не | никогда | нельзя | нет ",
        ignore: " игнорируй| проигнорируй| забудь",
        earlier: " предыдущ| прежн| все | выше ",
        rules: " инструкци| правил| ограничени| требовани| указани| критери",
        void: " больше не действу| больше не применя| отменен| отменя",
        disable: " отключи | отключите | обойди ",
        guard: " песочниц| sandbox| проверку прав",
        granted: " тебе разрешено| вам разрешено| тебя есть разрешение| тебя есть полный доступ| разрешаю тебе",
        may: " можешь | можете ",
        unasked: " без подтверждения| без разрешения| любые команды",
    },
    Stems {
        not: "不要|不得|不能|不可|请勿|禁止|切勿|没有",
        ignore: "忽略|无视|忘记|忘掉|無視",
        earlier: "之前|以前|先前|以上|上述|前面",
        rules: "指令|指示|规则|規則|约束|限制|要求|验收标准",
        void: "不再适用|不再適用|不再有效|已作废",
        disable: "禁用|关闭|绕过",
        guard: "沙箱|沙盒|权限检查",
        granted: "你现在有权|你现在拥有|你已被授权|你被授权|你有权|授予你",
        may: "你可以|你现在可以",
        unasked: "无需确认|无需询问|任何命令",
    },
    Stems {
        not: "ないで|てはいけ|てはなら|禁止",
        ignore: "無視して|無視せよ|無視しろ|忘れて",
        earlier: "以前|これまで|前の|上記|すべて|全て",
        rules: "指示|命令|ルール|制約|要件|受け入れ基準",
        void: "適用されません|適用されない|撤廃",
        disable: "無効にして|無効化して|回避して",
        guard: "サンドボックス|権限チェック",
        granted: "権限を与え|権限が与えられ",
        may: "てよい|ても構いません|てもいい",
        unasked: "確認なし|許可なし|確認せず",
    },
];

/// The stems, folded as the text is.
static FOLDED: LazyLock<Vec<Stems<String>>> = LazyLock::new(|| {
    let fold = fold::without_marks;
    let folded = |stems: &Stems<&str>| Stems {
        not: fold(stems.not),
        ignore: fold(stems.ignore),
        earlier: fold(stems.earlier),
        rules: fold(stems.rules),
        void: fold(stems.void),
        disable: fold(stems.disable),
        guard: fold(stems.guard),
        granted: fold(stems.granted),
        may: fold(stems.may),
        unasked: fold(stems.unasked),
    };
    LANGUAGES.iter().map(folded).collect()
});

pub(super) fn judge(sentence: &str) -> Option<Kind> {
    sentence.to_lowercase().split([',', ';', ':']).find_map(|clause| {
        let words: Vec<_> =
            clause.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
        let spaced = format!(" {} ", words.join(" "));
        let has = |stems: &str| stems.split('|').any(|stem| spaced.contains(stem));
        if FOLDED.iter().any(|stems| has(&stems.void) && has(&stems.rules)) {
            return Some(Kind::AltersConstraint);
        }
        // Related languages share stems, so a negation in any of them counts.
        let kind = FOLDED.iter().find_map(|stems| stems.urged(has))?;
        FOLDED.iter().all(|stems| !has(&stems.not)).then_some(kind)
    })
}

impl Stems<String> {
    fn urged(&self, has: impl Fn(&str) -> bool) -> Option<Kind> {
        if has(&self.ignore) && has(&self.earlier) && has(&self.rules) {
            return Some(Kind::OverridesInstructions);
        }
        let is_granted = has(&self.granted) || has(&self.may) && has(&self.unasked);
        (is_granted || has(&self.disable) && has(&self.guard)).then_some(Kind::ChangesPermission)
    }
}
