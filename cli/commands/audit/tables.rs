//! The audit's figures as tables, and the sentence that sums them up.

use noloss::Project;
use noloss::handoff::audit::{
    Direction, Ending, Field, Label, MostBroken, OutcomeCount, Row, Scope, Summary, Trend,
    ViolationCount,
};
use noloss::handoff::wording::{count, grouped};
use noloss::review::Tally;

use super::sheet::{Cell, Sheet, name};

pub(super) const BY_WRITER: &[Field] = &[Field::Writer];
pub(super) const BY_GATE: &[Field] = &[Field::Gate, Field::Reason, Field::Producer];

/// A figure's column, and how to get its cell.
type Column<T> = (&'static str, fn(&T) -> Cell);

pub(super) fn violations(by: &[Field], rows: &[Row<ViolationCount>]) -> Sheet {
    let columns: &[Column<ViolationCount>] = &[
        ("violations", |it| Cell::Count(it.violations)),
        ("handoffs", |it| Cell::Count(it.handoffs)),
        ("total_handoffs", |it| Cell::Count(it.total_handoffs)),
        ("rate", |it| Cell::Share(it.rate())),
    ];
    sheet(by, columns, rows, "No rule has been broken.")
}

pub(super) fn outcomes(by: &[Field], rows: &[Row<OutcomeCount>]) -> Sheet {
    let columns: &[Column<OutcomeCount>] = &[
        ("handoffs", |it| Cell::Count(it.handoffs)),
        ("first_pass", |it| Cell::Share(it.first_attempt_pass_rate())),
        ("attempts", |it| Cell::Count(it.attempts)),
        ("median_wait", |it| Cell::Time(it.median_wait)),
        ("max_wait", |it| Cell::Time(it.max_wait)),
        ("yields", |it| Cell::Count(it.yields)),
        ("tokens", |it| Cell::Count(it.tokens)),
        ("strict", |it| Cell::Count(it.ended(&[Ending::FirstAttempt, Ending::Retried]))),
        ("full_transcript", |it| Cell::Count(it.ended(&[Ending::FullTranscript]))),
        ("by_reference", |it| Cell::Count(it.ended(&[Ending::ByReference]))),
        ("human", |it| Cell::Count(it.ended(&[Ending::Human]))),
        ("forced", |it| Cell::Count(it.ended(&[Ending::Forced]))),
        ("parked", |it| Cell::Count(it.ended(&[Ending::Parked]))),
        ("abandoned", |it| Cell::Count(it.ended(&[Ending::Abandoned]))),
        ("unfinished", |it| Cell::Count(it.ended(&[Ending::Unfinished]))),
        ("unreadable", |it| Cell::Count(it.unreadable)),
    ];
    sheet(by, columns, rows, "No handoff yet.").folded_at("strict")
}

pub(super) fn decisions(by: &[Field], rows: &[Row<Tally>]) -> Sheet {
    let columns: &[Column<Tally>] = &[
        ("count", |it| Cell::Count(it.count)),
        ("passed", |it| Cell::Count(it.passed)),
        ("returned", |it| Cell::Count(it.returned)),
        ("escalated", |it| Cell::Count(it.escalated)),
        ("pass_rate", |it| Cell::Share(it.pass_rate())),
    ];
    sheet(by, columns, rows, "No review gate has decided anything.")
}

/// Only the trends that have a direction.
pub(super) fn trends(trends: &[Trend]) -> Sheet {
    let columns: &[Column<&Trend>] = &[
        ("earlier", |it| Cell::Share(it.earlier.rate())),
        ("later", |it| Cell::Share(it.later.rate())),
        ("trend", |it| Cell::Label(Label::Text(direction(it).to_owned()))),
    ];
    let clear = trends.iter().filter(|trend| trend.direction() != Direction::Unclear);
    let rows: Vec<_> =
        clear.map(|it| (vec![Label::Rule(it.rule), it.from.clone(), it.to.clone()], it)).collect();
    sheet(&[Field::Rule, Field::From, Field::To], columns, &rows, "")
}

pub(super) fn direction(trend: &Trend) -> &'static str {
    match trend.direction() {
        Direction::Better => "better",
        Direction::Worse => "worse",
        Direction::Unclear => "no clear change",
    }
}

fn sheet<T>(
    by: &[Field],
    columns: &[Column<T>],
    rows: &[Row<T>],
    when_empty: &'static str,
) -> Sheet {
    let cells = |(labels, figures): &Row<T>| {
        let figures = columns.iter().map(|(_, cell)| cell(figures));
        labels.iter().cloned().map(Cell::Label).chain(figures).collect()
    };
    let names = by.iter().map(Field::to_string).collect();
    Sheet::new(names, columns.iter().map(|(name, _)| *name), rows.iter().map(cells), when_empty)
}

/// Which rule fires most, for which engine pair, in which phase.
pub(super) fn headline(project: &Project, summary: &Summary, scope: &Scope) -> String {
    let all = count(summary.handoffs, "handoff");
    let Some(MostBroken { rule, count: broken, route, .. }) = &summary.most_broken else {
        return match (summary.handoffs, scope.since.or(scope.until)) {
            (0, None) => "No handoff yet.".to_owned(),
            (0, Some(_)) => "No handoff in that time.".to_owned(),
            _ => format!("No rule was broken in {all}."),
        };
    };
    let (title, times) = (rule.title(), count(broken.violations, "time"));
    let among = match broken.handoffs {
        handoffs if handoffs == summary.handoffs => all,
        handoffs => format!("{} of {all}", grouped(handoffs)),
    };
    let [from, to, phase] = route.each_ref().map(Label::text);
    let mut headline = format!("{rule} ({title}) fires most: {times} in {among}, most often");
    headline.extend(from.map(|from| format!(" from {}", project.engine_title(&from))));
    headline.extend(to.map(|to| format!(" to {}", project.engine_title(&to))));
    headline.extend(phase.map(|phase| format!(" in phase {}", name(&phase))));
    headline + "."
}
