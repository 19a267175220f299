//! All that Toolwright's other crates use of this one, beyond its API. None of it is stable.

pub use crate::arguments::{Invalid, validate};
pub use crate::error::cause_chain;
pub use crate::extension::IntoSkill;
pub use crate::protocol::{Features, LATEST_HANDSHAKE, client, client_tasks, headers, keys, tasks};
pub use crate::report::failure as report_failure;
pub use crate::schema::walk::{Resolver, alternatives};
pub use crate::signer::random_id;
pub use crate::spelling::Spelling;
pub use crate::sync::{BoxFuture, lock};
pub use crate::text::{clip, printable};

/// The words of MCP Apps.
pub mod apps {
    pub use crate::apps::*;
    pub use crate::server::apps::has_apps;
}

/// What replicas share.
pub mod backend {
    pub use crate::backend::*;
    pub use crate::protocol::changes::List;
    pub use crate::server::store;
}

/// What the command's own checks of schemas are made of.
pub mod lint {
    pub use crate::schema::walk::{Step, each as each_subschema};
}

/// Lines to stderr that never block.
pub mod stderr {
    pub use crate::stderr::{flush, write_line};
}

/// JSON-RPC messages.
pub mod wire {
    pub use crate::wire::{
        Incoming, LineBuffer, MAX_DEPTH, Malformed, Message, Params, Raw, Request, RequestId,
        Response, TreeBudget, error_reply, for_each_at, for_each_item, for_each_member, member,
        notification, on_one_line, parse, replace_strings, request, result_reply, string,
        with_member,
    };
}

/// Standing for other servers.
pub mod relay {
    pub use crate::relay::*;
}

/// What a transport hands messages to.
pub mod serve {
    pub use crate::ctx::attachment;
    pub use crate::dispatch::{
        Connection, Job, Outbox, Prepared, Record, Reply, Task, TransportInfo,
    };
    pub use crate::error::require_no_runtime;
    pub use crate::protocol::unsupported_version;
    pub use crate::server::{
        DESTRUCTOR_TIME, Stopping, has_work_to_start, limits, start, stop_tasks,
    };
    pub use crate::values::Access;
}

/// Observing every request of the process.
pub mod telemetry {
    pub use crate::telemetry::{Ending, Observation, Operation, Side, observer, set_observer};
}
