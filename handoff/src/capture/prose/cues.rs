//! The phrases by which prose is read. All are lower case; a space stands for the edge of a word.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use super::markdown::MASK;

/// What a phrase suggests of the sentence or heading that holds it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Cue {
    Chosen,
    Assumed,
    Broken,
    Postponed,
    Reversal,
    Objection,
    Offer,
    Inquiry,
    Done,
    Past,
    Negated,
    Conditional,
    Reason,
    Caveat,
    Narration,
    NoteHeading,
    DoneHeading,
    LeftHeading,
    NextHeading,
    LaterHeading,
    MixedHeading,
    AskingHeading,
    QuestionHeading,
    DecisionHeading,
    AssumptionHeading,
    FindingHeading,
    OptionalHeading,
}

#[rustfmt::skip]
const PHRASES: &[(Cue, &[&str])] = &[
    (Cue::Chosen, &[
        " i'm going with ", " i am going with ", " we're going with ", " i'll go with ", " we'll go with ",
        " i went with ", " we went with ", " i chose ", " we chose ", " i've chosen ", " i decided ",
        " we decided ", " i've decided ", " we've decided ", " i opted ", " we opted ", " settled on ",
        " i picked ", " decision: ", " i deliberately ", " i intentionally ",
        " entschieden ", " j'ai choisi ", " j'ai opté ", " j'ai décidé ", " decidí ", " he decidido ",
        " elegí ", " opté por ", " decidi ", " optei por ", " escolhi ", " ho scelto ", " ho deciso ",
        " я выбрал ", " я решил ", "我决定", "我选择", "决定采用", "决定使用", "ことにしました", "を採用しま", "하기로 했",
    ]),
    (Cue::Assumed, &[
        " i'm assuming ", " i am assuming ", " i assume ", " i assumed ", " i've assumed ", " i'll assume ",
        " we assume ", " we're assuming ", " this assumes ", " assumption: ", " my assumption ",
        " on the assumption ", " ich gehe davon aus ", " ich nehme an ", " je suppose ", " je pars du principe ",
        " asumo ", " supongo que ", " estoy asumiendo ", " estou assumindo ", " presumo ", " предполагаю ",
        "我假设", "我假定", "と仮定し", "を前提と", "가정합니다", "가정했",
    ]),
    (Cue::Broken, &[
        " still fails ", " still fail ", " still failing ", " still broken ", " fails because ",
        " known issue ", " known limitation ", " pre-existing ", " i couldn't ", " i could not ",
        " i wasn't able to ", " i was unable to ", " i haven't tested ", " i haven't run ", " i haven't verified ",
        " i didn't run ", " i did not run ", " not been tested ", " is untested ", " blocked by ", " blocked on ",
        " schlägt noch fehl ", " schlägt weiterhin fehl ", " échoue encore ", " échoue toujours ",
        " sigue fallando ", " ainda falha ", " всё ещё падает ", "仍然失败", "尚未验证", "未测试", "未能运行", "まだ失敗", "여전히 실패",
    ]),
    (Cue::Postponed, &[
        " is deferred ", " are deferred ", " i deferred ", " i've deferred ", " we deferred ", " deferred to ",
        " deferred until ", " deferred: ", " for later ", " for follow-up ", " as a follow-up ", " for a follow-up ",
        " in a follow-up ", " fast follow ", " not yet implemented ", " not implemented yet ",
        " still need to ", " still needs ", " remains to be ", " todo: ", 
        " you'll need to ", " you still need ", " i haven't yet ",
        " noch nicht implementiert ", " steht noch aus ", " il reste à ", " queda pendiente ", " falta implementar ",
        " ainda falta ", " ещё не реализован", "尚未实现", "还需要", "未実装", "後回し", "아직 구현",
    ]),
    (Cue::Reversal, &[
        " instead ", " switched ", " switching ", " switch to ", " reverted ", " replaced ", " dropped ", " after all ",
        " stattdessen ", " statt ", " umgestellt ", " au lieu d", " plutôt ", " en lugar de ", " en vez de ", " em vez de ",
        " invece ", " вместо ", "改用", "改为", "改成", "换成", "代わりに", "切り替え", "대신",
    ]),
    (Cue::Objection, &[
        " no ", " nope ", " not ", "n't ", " wrong ", " nein ", " nicht ", " kein", " non ", " pas ", " não ", " нет ", " не ",
        "不要", "不用", "不是", "别用", "ではなく", "じゃなく", "使わない", "やめ", "말고", "아니",
    ]),
    (Cue::Offer, &[
        " want me to ", " like me to ", " shall i ", " should i ", " shall we ", " do you want ", " would you like ",
        " want to ", " ready to ", " ready for ", " if you want ", " if you'd like ", " if you like ", " let me know ",
        " anything else ", " look right ", " look good ", " sound good ", " sound right ", " make sense ",
        " proceed ", " i can also ", " can i help ",
        " soll ich ", " möchtest du ", " möchten sie ", " veux-tu ", " voulez-vous ", " souhaitez-vous ",
        " quieres que ", " quer que ", " deseja ", " vuoi che ", " хотите ", " хочешь ",
        "需要我", "要我", "是否需要", "ましょうか", "よろしいですか", "할까요", "드릴까요",
    ]),
    (Cue::Inquiry, &[
        " or ", " which ", " what ", " where ", " when ", " who ", " how ", " is ", " are ", " does ", " do ", " should ",
        " oder ", " welche", " ou ", " quel", " qual ", " cuál ", " qué ", " oppure ", " или ", " како",
        "还是", "還是", "哪", "什么", "どちら", "どの", "それとも", "어떤", "어느", "아니면",
    ]),
    (Cue::Done, &[
        " done ", " fixed ", " added ", " implemented ", " completed ", " resolved ", " finished ", " updated ",
        " removed ", " wrote ", " created ", " committed ", " pushed ", " now pass", " passes ", "✅", "✓",
        " erledigt ", " behoben ", " terminé ", " corrigé ", " completado ", " corregido ", " concluído ",
        " готово ", " исправлен", "已完成", "已修复", "完了", "修正しました", "완료",
        " tests pass ", " umgesetzt ", " implementiert ", " implémenté ", " hecho: ", " implementado ", " реализован",
        "已全部", "已实现", "已经实现", "已解决", "実装しました", "対応しました",
    ]),
    (Cue::Past, &[" a deferred ", " no longer ", "现在已", "現在已", "未実装だった", "未実装でした"]),
    (Cue::Negated, &[
        " not ", "n't ", " no ", " none ", " nothing ", " never ", " yet ", " still ", " nicht ", " keine ", " pas ", " jamais ", " noch ",
        " não ", " не ", "未", "没有", "ません", "않",
    ]),
    (Cue::Conditional, &[" if ", " once ", " when ", " would ", " could ", " unless ", " will ", " to be "]),
    (Cue::Reason, &[
        " because ", " root cause ", " the reason ", " rather than ", " instead of ", " trade-off", " tradeoff",
        " caveat", " note: ", " important", " warning", " workaround ", " likely ", " the problem ", " the issue ",
        " the bug ", " weil ", " ursache ", " parce que ", " au lieu de ", " porque ", " en lugar de ", " em vez de ",
        " perché ", " потому что ", " причин", " вместо ", " важно ", "原因", "因为", "因為", "由于", "注意", "而不是",
        "理由", "ではなく", "때문", "원인", "대신",
    ]),
    (Cue::Caveat, &[
        " cannot ", " can't ", " couldn't ", " unable ", " won't ", " doesn't ", " does not ", " did not ", " isn't ",
        " never ", " must ", " unavailable ", " unsupported ", " restrict", " stub", " a placeholder", " hardcoded ",
        " hard-coded ", " temporar", " for now ", " not yet ", " falls back ", " omit", " exclud", " skipped ",
        " disabled ", " unchanged ", " on purpose ", " by design ", " intentional", " deliberate", " manually ",
        " due to ", " so that ", " to avoid ", " to keep ", " assum", " probably ", " unverified ", " flaky ", " risk",
        " uncommitted ", " not committed ", " not pushed ", " breaking ", " revert", " i recommend ", " you need to ",
        " vorerst ", " leider ", " achtung ", " hinweis ", " pour l'instant ", " attention ", " por ahora ",
        " no se puede ", " por enquanto ", " пока ", " нельзя ", " не удалось ", " вручную ", " временн",
        " manualmente ", " manuellement ", " manuell ", " não foi possível ", " no pude ", " impossible ",
        "暂时", "暫時", "无法", "無法", "不能", "必须", "不支持", "手动", "尚未", "还没", "风险", "需要你", "暫定",
        "できません", "必要があります", "手動", "未対応", "未確認", "임시", "수동", "아직", "해야 ", "수 없",
    ]),
    (Cue::Narration, &[
        " let me ", " let's ", " i'll ", " i will ", " i'm going to ", " now i ", " i need to ", " lass mich ",
        " ich werde ", " je vais ", " voy a ", " déjame ", " vou ", " давайте ", " сейчас ", " теперь ",
        "让我", "讓我", "我来", "我先", "现在我", "接下来", "確認します", "てみます", "ていきます", "겠습니다",
    ]),
    (Cue::NoteHeading, &[
        " notes ", " note ", " important ", " hinweis", " remarque", " notas ", " nota ", " observaç", " примечани",
        "注意", "备注", "说明", "補足", "참고", "주의",
    ]),
    (Cue::DoneHeading, &[
        " done ", " completed ", " finished ", " fixed ", " implemented ", " resolved ", " erledigt ", " terminé ",
        " completado ", " concluído ", " готово ", "已完成", "已修复", "完了しました", "완료",
    ]),
    (Cue::LeftHeading, &[
        " remaining ", " what's left ", " left to do ", " still to do ", " todo ", " todos ", " to-do ",
        " outstanding ", " not done ", " not yet ", " pending ", " open items ", " open work ", " still open ",
        " noch offen ", " offene punkte ", " noch zu tun ", " reste à faire ", " pendiente", " pendente",
        " da fare ", " осталось ", "待办", "剩余", "未完成", "残り", "残タスク", "未対応", "남은 ",
    ]),
    (Cue::NextHeading, &[
        " next step", " what's next ", " next up ", " up next ", " next actions ", " roadmap ", " nächste schritte ",
        " prochaines étapes ", " próximos pasos ", " siguientes pasos ", " próximos passos ", " prossimi passi ",
        " следующие шаги ", "下一步", "后续", "次のステップ", "다음 단계",
    ]),
    (Cue::LaterHeading, &[" deferred ", " follow-up", " follow up", " future work ", " postponed ", " for later "]),
    (Cue::MixedHeading, &[" notes ", " note ", " summary ", " status "]),
    (Cue::AskingHeading, &[
        " question", " clarif", " from you ", " your input ", " fragen ", " pregunta", " pergunta", " вопрос",
        " please confirm ", "问题", "请确认", "質問", "질문",
    ]),
    (Cue::QuestionHeading, &[
        " open question", " unresolved question", " offene fragen ", " questions ouvertes ", " preguntas abiertas ",
        " открытые вопросы ", "待确认", "確認事項",
    ]),
    (Cue::DecisionHeading, &[
        " decisions ", " design choices ", " entscheidungen ", " décisions ", " decisiones ", " decisões ",
        "决策", "決定事項", "결정 사항",
    ]),
    (Cue::AssumptionHeading, &[
        " assumptions ", " annahmen ", " hypothèses ", " supuestos ", " premissas ", " допущения ", "假设", "前提", "가정",
    ]),
    (Cue::FindingHeading, &[
        " known issue", " limitation", " caveat", " blocker", " open issues ", " still failing ", " risks ",
        " bekannte probleme ", " einschränkungen ", " problèmes connus ", " problemas conocidos ",
        " известные проблемы ", "已知问题", "既知の問題", "알려진 문제",
    ]),
    (Cue::OptionalHeading, &[
        " optional", " suggest", " ideas ", " possible ", " potential ", " options ", " i can ", " nice to have ",
        " nice-to-have", " recommend", "可选", "建议", "任意",
    ]),
];

struct Finder {
    automaton: AhoCorasick,
    cues: Vec<Cue>,
}

/// Building fails only past billions of states; a test shows that it doesn't.
static FINDER: LazyLock<Option<Finder>> = LazyLock::new(|| {
    let each =
        || PHRASES.iter().flat_map(|&(cue, all)| all.iter().map(move |phrase| (cue, phrase)));
    let automaton = AhoCorasick::new(each().map(|(_, phrase)| phrase)).ok()?;
    Some(Finder { automaton, cues: each().map(|(cue, _)| cue).collect() })
});

/// The cues in a text.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Cues(u32);

impl Cues {
    /// Code spans must have been masked.
    pub(super) fn of(text: &str) -> Self {
        let Some(Finder { automaton, cues }) = &*FINDER else { return Self::default() };
        let words = own_words(text);
        let found = automaton.find_overlapping_iter(&words).map(|hit| cues[hit.pattern()]);
        Self(found.fold(0, |all, cue| all | 1 << cue as u32))
    }

    pub(super) fn has(self, cue: Cue) -> bool {
        self.0 & 1 << cue as u32 != 0
    }
}

/// A statement in lower case, less the phrases that mark a decision or an assumption.
pub(super) fn without_phrases(statement: &str) -> String {
    let mut words = format!(" {} ", statement.to_lowercase().replace('’', "'"));
    let marks = PHRASES.iter().filter(|(cue, _)| matches!(cue, Cue::Chosen | Cue::Assumed));
    for phrase in marks.flat_map(|(_, phrases)| *phrases).chain(&[" because "]) {
        if words.contains(phrase) {
            words = words.replace(phrase, " ");
        }
    }
    words
}

/// The text in lower case with spaces for punctuation, less what it quotes or shows as code.
fn own_words(text: &str) -> String {
    let mut words = String::with_capacity(text.len() + 2);
    words.push(' ');
    let mut quoted = false;
    for c in text.chars() {
        match c {
            '"' | '“' | '”' => quoted = !quoted,
            _ if quoted => {}
            '*' | MASK => {}
            '’' => words.push('\''),
            ':' => words.push_str(": "),
            '.' | ',' | ';' | '!' | '?' | '¿' | '(' | ')' | '—' | '/' => words.push(' '),
            ' ' | '\n' | '\r' | '\t' if words.ends_with(' ') => {}
            '\n' | '\r' | '\t' => words.push(' '),
            _ if c.is_ascii() => words.push(c.to_ascii_lowercase()),
            _ => words.extend(c.to_lowercase()),
        }
    }
    words.push(' ');
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_phrase_can_be_found() {
        for &(cue, phrases) in PHRASES {
            for phrase in phrases {
                assert!(Cues::of(phrase.trim()).has(cue), "{phrase}");
            }
        }
    }
}
