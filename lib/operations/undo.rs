//! Taking back what the user has undone in an agent that the caller runs.

use std::ops::ControlFlow::Continue;
use std::sync::Arc;

use noloss_engines::{History, TakeBack};
use noloss_ledger::{Body, By, Draft, Order, State};

use crate::call::Call;
use crate::conversations::Source;
use crate::error::Result;
use crate::project::Project;
use crate::threads::{Purpose, View};

impl Project {
    /// Imports a history, and then takes back the user's last message in it and what followed.
    pub fn take_back(&self, history: History) -> Result<()> {
        self.call(|call| call.rewind(history.taking_back(TakeBack::LastMessage)))
    }

    /// Takes back all that was said in the current thread, and what agents noted there. The user's
    /// own notes stay. Later seeds hold none of it, though the ledger still does.
    pub fn forget_conversation(&self) -> Result<()> {
        self.call(|call| {
            let name = call.current_thread(call.ledger_if_any()?)?;
            if call.ledger_if_any()?.find_thread(&name)?.is_none() {
                return Ok(());
            }
            let own = self.in_thread(&name);
            own.call(|call| call.rewind(History::parse("[]")?.taking_back(TakeBack::All)))?;

            let ledger = call.ledger()?;
            let mut writer = ledger.write(&name)?;
            let view = View { ledger, thread: writer.thread().clone() };
            let (rewound, mut ids) = (view.rewound_after(0)?, Vec::new());
            ledger.events(&view.thread, Order::After(0), |event| {
                let stands = matches!(event.body, Body::Message(_)) && !rewound.contains(&event.id);
                ids.extend(stands.then_some(event.id));
                Continue(())
            })?;
            let items = ledger.all_items(&view.thread)?.into_iter();
            let noted = items.filter(|it| matches!(it.by, By::Agent | By::Tool));
            ids.extend(noted.filter(|it| it.state != State::Retracted).map(|it| it.id));
            for retraction in Body::retracting(&ids) {
                writer.append(Draft::new(By::User, retraction))?;
            }
            Ok(writer.commit().map(drop)?)
        })
    }
}

impl Call<'_> {
    fn rewind(&self, history: History) -> Result<()> {
        match self.choose(Some(&Source::History(Arc::new(history))), None)? {
            Some(conversation) => self.import_if_begun(&conversation, Purpose::Work).map(drop),
            None => Ok(()),
        }
    }
}
