//! What every user can do, each with their own notes.

use rusqlite::OptionalExtension as _;
use toolwright::ResourceLink;
use toolwright::prelude::*;

use crate::{Store, TeamError, user};

/// So that no user can fill the team's disk.
const MOST_NOTES: u32 = 1000;

#[toolwright::data(output)]
pub(crate) struct Note {
    pub(crate) id: i64,
    pub(crate) text: String,
}

// No tool takes a user's name as an argument: the caller decides whose notes these are.
#[toolwright::toolset]
impl Store {
    /// Save a note of your own.
    #[tool(additive, closed_world)]
    fn note_add(&self, ctx: Ctx, #[arg(length = 1..=2000)] text: String) -> Result<Note> {
        let owner = user(&ctx)?;
        let sql = "INSERT INTO notes (owner, text) SELECT ?1, ?2
                   WHERE (SELECT count(*) FROM notes WHERE owner = ?1) < ?3 RETURNING id";
        let added = self
            .db()
            .query_one(sql, (owner, &text, MOST_NOTES), |row| row.get(0));
        let id = added.optional()?.ok_or(TeamError::Full(MOST_NOTES))?;
        ctx.resources().updated(&uri(owner));
        Ok(Note { id, text })
    }

    /// List your notes, newest first.
    #[tool(read_only, closed_world)]
    fn note_list(
        &self,
        ctx: Ctx,
        /// Only notes whose `id` is lower than this, to go on from an earlier list.
        before: Option<i64>,
        #[arg(default = 20, range = 1..=100)] limit: u32,
    ) -> Result<Vec<Note>> {
        self.newest(user(&ctx)?, before.unwrap_or(i64::MAX), limit)
    }

    /// Delete one of your notes.
    #[tool(destructive, idempotent, closed_world)]
    fn note_delete(&self, ctx: Ctx, id: i64) -> Result<String> {
        let owner = user(&ctx)?;
        let sql = "DELETE FROM notes WHERE owner = ? AND id = ?";
        if self.db().execute(sql, (owner, id))? == 0 {
            return Err(TeamError::NoNote(id).into());
        }
        ctx.resources().updated(&uri(owner));
        Ok(format!("Deleted note {id}."))
    }

    /// A user's notes, newest first. You can read only your own.
    // The server's `visible` rule sees to that, before this runs.
    #[resource(uri = "notes://{user}", mime_type = "text/plain", list = own_notes)]
    fn notes(&self, user: String) -> Result<String> {
        let notes = self.newest(&user, i64::MAX, MOST_NOTES)?.into_iter();
        Ok(notes.map(|note| note.text).collect::<Vec<_>>().join("\n\n"))
    }

    pub(crate) fn newest(&self, owner: &str, before: i64, limit: u32) -> Result<Vec<Note>> {
        let db = self.db();
        let sql = "SELECT id, text FROM notes WHERE owner = ? AND id < ? ORDER BY id DESC LIMIT ?";
        let mut query = db.prepare(sql)?;
        let notes = query.query_map((owner, before, limit), |row| {
            row.try_into().map(|(id, text)| Note { id, text })
        })?;
        Ok(notes.collect::<Result<_, _>>()?)
    }
}

async fn own_notes(ctx: Ctx) -> Result<Vec<ResourceLink>> {
    Ok(vec![ResourceLink::new(uri(user(&ctx)?), "Your notes")])
}

fn uri(owner: &str) -> String {
    format!("notes://{owner}")
}
