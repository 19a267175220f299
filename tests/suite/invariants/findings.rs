//! Faults that the checks found, each in its simplest form.

use std::io::Read as _;

use toolwright::{Resource, Server};
use toolwright_core::internal::wire::{Incoming, LineBuffer, Message, RequestId};

/// What a line reads as when it is too long, and the id that it is taken to have.
fn overlong(line: &str) -> (&'static str, Option<RequestId>) {
    let mut buffer = LineBuffer::new(8);
    let mut rest = line.as_bytes();
    while !buffer.is_ended() {
        let count = rest.read(buffer.spare()).unwrap();
        buffer.filled(count);
    }
    match buffer.next_message() {
        Some(Incoming::One(Message::Malformed(request))) => ("refused", request.id),
        Some(Incoming::One(Message::Response(reply))) => ("reply", reply.id),
        _ => ("ignored", None),
    }
}

#[test]
fn a_request_past_a_limit_is_refused_under_its_id_however_it_is_spelt() {
    let padded = format!(r#"{{"method":"ping",{}"id":7}}"#, " ".repeat(5000));
    for line in [
        r#"{"\u0069d":7,"method":"ping"}"#,
        r#"{"id":7,"method":"ping","result":null,"error":null}"#,
        &padded,
    ] {
        let expected = ("refused", Some(RequestId::Integer(7)));
        assert_eq!(overlong(line), expected, "{line}");
    }
    let reply = overlong(r#"{"id":7,"method": null,"result":{}}"#);
    assert_eq!(reply, ("reply", Some(RequestId::Integer(7))));
}

#[test]
fn a_template_may_not_name_a_variable_twice() {
    #[toolwright::data]
    struct Note {
        id: String,
    }

    for template in ["note://{id}/{id}", "note://{id}{?id}"] {
        let note = Resource::builder(template, "note");
        let note = note.handler(|_, note: Note| async { Ok(note.id) });
        let built = Server::builder("notes", "1.0.0").resource(note).build();
        let problem = built.unwrap_err().to_string();
        assert!(problem.contains("the variable `id` twice"), "{problem}");
    }
}
