//! What a connection needs of whoever gets its tokens.

use std::sync::Arc;

use toolwright_core::internal::BoxFuture;

use crate::challenge::{Challenge, Token};
use crate::error::ClientError;

/// How often one request may lead to signing in: once for a token, and once for more scopes.
pub(crate) const MAX_SIGN_INS: usize = 2;

/// The tokens of one server.
pub(crate) trait Authorizer: Send + Sync {
    /// The token to send now, if there is one.
    fn token(self: Arc<Self>) -> BoxFuture<Option<Token>>;

    /// Notes that the server has taken a token.
    fn accepted(&self);

    /// Another token than the refused one, if it can be had without a person.
    fn renew(
        self: Arc<Self>,
        challenge: Challenge,
    ) -> BoxFuture<Result<Option<Token>, ClientError>>;

    /// Whether [`sign_in`](Self::sign_in) has any way to.
    fn can_sign_in(&self) -> bool;

    /// Gets a token from the start, and tells whether to send the request again.
    ///
    /// It may wait for a person, so no request's timeout runs meanwhile.
    fn sign_in(self: Arc<Self>, challenge: Challenge) -> BoxFuture<Result<bool, ClientError>>;
}
