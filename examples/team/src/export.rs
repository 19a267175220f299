//! A job that may outlast its request, its connection, and the replica that began it.

use toolwright::prelude::*;

use crate::{Store, user};

const PAGE: u32 = 100;

#[toolwright::toolset(name = export)]
impl Store {
    /// Export all of your notes as one Markdown document, newest first.
    // It changes nothing, so another replica may run it again if this one dies.
    #[tool(task, read_only, closed_world)]
    fn note_export(&self, ctx: Ctx) -> Result<String> {
        let owner = user(&ctx)?;
        let sql = "SELECT count(*) FROM notes WHERE owner = ?";
        let total: u32 = self.db().query_one(sql, [owner], |row| row.get(0))?;
        let (mut document, mut before, mut done) = (format!("# {owner}'s notes\n"), i64::MAX, 0);
        // A page at a time, so that other calls get at the file in between.
        while !ctx.is_cancelled() {
            let notes = self.newest(owner, before, PAGE)?;
            let Some(last) = notes.last() else { break };
            before = last.id;
            for note in notes {
                document += &format!("\n## Note {}\n\n{}\n", note.id, note.text);
                done += 1;
            }
            ctx.blocking_progress(done, Some(total), format!("{done} of {total} notes"));
        }
        Ok(document)
    }
}
