//! Repeating parts of a request's body in headers, for whatever routes by them.

use toolwright_core::internal::{headers, wire};

use crate::connection::OutgoingRequest;

pub(super) fn mirrored_headers<'a>(
    request: &OutgoingRequest<'a>,
    message: &[u8],
) -> Vec<(&'a str, String)> {
    let encode = |text: &str| headers::encode_value(text).into_owned();
    let name = headers::name_parameter(request.method).and_then(|key| request.params[key].as_str());
    let mut all = vec![(headers::METHOD, request.method.to_owned())];
    all.extend(name.map(|name| (headers::NAME, encode(name))));
    for argument in request.mirrored {
        let find = || {
            let params = wire::member(str::from_utf8(message).ok()?, "params")?;
            let arguments = wire::member(params.get(), "arguments")?;
            (argument.path.iter()).try_fold(arguments, |value, key| wire::member(value.get(), key))
        };
        if let Some(value) = find().filter(|value| !value.get().starts_with(['{', '['])) {
            let text = wire::string(value).unwrap_or(value.get().into());
            all.push((&argument.header, encode(&text)));
        }
    }
    all
}
