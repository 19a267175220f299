use std::fs;
use std::path::PathBuf;

use tempfile::{TempDir, tempdir};
use toolwright::{Caller, Skill};

use super::*;

const MAIN: &str = "---\nname: pack\ndescription: Pack a bag.\n---\nSee lists/.\n";
const URI: &str = "skill://pack/SKILL.md";

fn pack() -> Skill {
    let files: [(&str, &[u8]); _] = [
        ("SKILL.md", MAIN.as_bytes()),
        ("Abc.ts", b"abc"),
        ("lists/海 {边}/a#b.md", b"- Towel\r\n"),
        ("lists/SKILL.md", b"No frontmatter."),
        ("lists/tag.png", b"\x89PNG"),
    ];
    Skill::from_files(files).unwrap()
}

fn named(name: &str) -> Skill {
    Skill::from_files([("SKILL.md", MAIN.replace("pack", name))]).unwrap()
}

/// A skill's folder, within a temporary one.
fn folder() -> (TempDir, PathBuf) {
    let outer = tempdir().unwrap();
    let folder = outer.path().join("pack");
    fs::create_dir_all(folder.join("lists")).unwrap();
    fs::write(folder.join("SKILL.md"), MAIN).unwrap();
    fs::write(folder.join("lists/beach.md"), "- Towel").unwrap();
    (outer, folder)
}

async fn ask(client: &TestClient, method: &str, uri: &str) -> Result<Value, RpcError> {
    client.request(method, json!({"uri": uri})).await
}

async fn entry(skill: Skill) -> Value {
    let client = TestClient::new(server!().skill(skill));
    ask(&client, "skills/get", URI).await.unwrap()["skill"].take()
}

async fn listed(client: &TestClient) -> Value {
    let list = client.request("skills/list", json!({})).await.unwrap();
    column(list["skills"].as_array().unwrap(), "/uri")
}

#[tokio::test]
async fn an_entry_lists_every_file_with_the_digest_of_what_is_read() {
    for &revision in Revision::ALL {
        let client = connect(revision, server!().skill(pack()).skill(named("pack-2")));
        assert_eq!(
            listed(&client).await,
            json!([URI, "skill://pack-2/SKILL.md"])
        );
        let list = client.request("skills/list", json!({})).await.unwrap();
        let got = ask(&client, "skills/get", URI).await.unwrap();
        assert_eq!(got["skill"], list["skills"][0]);
        assert_eq!(got["ttlMs"] == 0, revision == V2026_07_28);

        let mut kinds = Vec::new();
        for file in got["skill"]["resources"].as_array().unwrap() {
            let read = client.read(file["uri"].as_str().unwrap()).await.unwrap();
            let text = read[0].as_text().map(|text| text.as_bytes().to_vec());
            kinds.push(json!([read[0].mime_type(), text.is_some()]));
            let bytes = text.or_else(|| read[0].bytes()).unwrap();
            let digest = aws_lc_rs::digest::digest(&aws_lc_rs::digest::SHA256, &bytes);
            let hex: String = digest
                .as_ref()
                .iter()
                .map(|it| format!("{it:02x}"))
                .collect();
            assert_eq!(file["digest"], format!("sha256:{hex}"));
            assert_eq!(file["size"], bytes.len());
        }
        let markdown = json!(["text/markdown", true]);
        let expected = json!([
            ["text/plain", true],
            markdown,
            markdown,
            markdown,
            ["image/png", false]
        ]);
        assert_eq!(json!(kinds), expected);
    }
}

#[tokio::test]
async fn a_directory_gives_its_own_children_in_pages() {
    let client = TestClient::new(server!().skill(pack()).page_size(2));
    let read = "resources/directory/read";
    let first = ask(&client, read, "skill://pack/lists").await.unwrap();
    let folder = "skill://pack/lists/%E6%B5%B7%20%7B%E8%BE%B9%7D";
    assert_eq!(
        first["resources"][0],
        json!({"uri": folder, "name": "海 {边}", "mimeType": "inode/directory"})
    );
    let next = json!({"uri": "skill://pack/lists", "cursor": first["nextCursor"]});
    let last = client.request(read, next).await.unwrap();
    assert_eq!(last["resources"][0]["name"], "tag.png");
    let inner = ask(&client, read, folder).await.unwrap();
    assert_eq!(inner["resources"][0]["uri"], format!("{folder}/a%23b.md"));
}

#[tokio::test]
async fn what_is_not_served_is_invalid_params() {
    let client = TestClient::new(server!().skill(pack()).skill(named("other")));
    for uri in [
        "",
        "skill:",
        "skill:/",
        "skill://",
        "skill://pa",
        "skill://pack/",
        "skill://pack/lists/..",
        "skill://pack/../other/SKILL.md",
        "skill://pack/%2e%2e/other/SKILL.md",
    ] {
        for method in ["skills/get", "resources/directory/read", "resources/read"] {
            let refusal = ask(&client, method, uri).await.unwrap_err();
            assert_eq!(refusal.code(), RpcError::INVALID_PARAMS, "{method} {uri}");
        }
    }
    for (method, uri) in [
        ("skills/get", "skill://pack"),
        ("skills/get", "skill://pack/lists/SKILL.md"),
        ("resources/directory/read", URI),
    ] {
        let refusal = ask(&client, method, uri).await.unwrap_err();
        assert!(refusal.message().contains(uri), "{refusal}");
    }
}

#[tokio::test]
async fn a_hidden_skill_takes_its_files_with_it() {
    let is_known = |ctx: &Ctx| ctx.caller().is_some();
    let by_name = server!()
        .skill(pack())
        .visible(move |ctx, entry| entry.name() != "pack" || is_known(ctx));
    let group = server!().skill(pack()).visible(move |ctx, _| is_known(ctx));
    for server in [by_name, server!().merge(group)] {
        let server = server.skill(named("open")).build().unwrap();
        let guest = TestClient::new(&server);
        assert_eq!(listed(&guest).await, json!(["skill://open/SKILL.md"]));
        assert_eq!(guest.resources().await.unwrap().len(), 1);
        let ann = TestClient::builder().caller(Caller::new("ann"));
        let ann = ann.connect(&server);
        for (method, uri) in [
            ("skills/get", URI),
            ("resources/directory/read", "skill://pack/lists"),
            ("resources/read", "skill://pack/Abc.ts"),
        ] {
            assert!(ask(&guest, method, uri).await.is_err());
            assert!(ask(&ann, method, uri).await.is_ok());
        }
    }
}

#[tokio::test]
async fn a_mount_publishes_no_skill_and_a_name_is_taken_once() {
    let client = TestClient::new(server!().mount("a", server!().skill(pack())));
    assert!(client.request("skills/list", json!({})).await.is_err());
    assert!(client.resources().await.unwrap().is_empty());

    let error = server!().skill(pack()).skill(named("pack")).build();
    assert!(error.unwrap_err().to_string().contains(URI));
}

#[tokio::test]
async fn frontmatter_is_passed_on_as_yaml_1_2_reads_it() {
    let text = "---\nname: pack\ndescription: >\n  收拾\n  行李\nmetadata:\n  country: no\n  \
                version: \"1.0\"\n  made: 2030-05-01\n  size: 1_000\nfuture: [1, true, ~]\n---";
    let expected = json!({
        "name": "pack",
        "description": "收拾 行李\n",
        "metadata": {"country": "no", "version": "1.0", "made": "2030-05-01", "size": "1_000"},
        "future": [1, true, null],
    });
    let skill = Skill::from_files([("SKILL.md", text)]).unwrap();
    assert_eq!(entry(skill).await["frontmatter"], expected);
}

#[tokio::test]
async fn a_file_as_editors_save_it_reads_like_a_clean_one() {
    let clean = entry(named("pack")).await;
    let windows = format!("\u{feff}{}", MAIN.replace('\n', "\r\n"));
    let wide = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [windows.into_bytes(), wide] {
        let skill = Skill::from_files([("SKILL.md", bytes)]).unwrap();
        assert_eq!(entry(skill).await, clean);
    }
}

#[test]
fn a_mistake_names_the_file_and_the_line() {
    let long = format!("description: {}", "长".repeat(1025));
    let (_outer, folder) = folder();
    let file = folder.join("SKILL.md");
    for (right, wrong, expected) in [
        ("---\nname", "# Pack\nname", "1: must be `---`"),
        ("---\nSee", "See", "1: no second `---`"),
        ("name: pack\n", "", "1: the frontmatter has no `name`"),
        (
            "name: pack\ndescription: Pack a bag.\n",
            "",
            "1: the frontmatter has no `name`",
        ),
        ("pack", "pack--it", "2: `name` must be words"),
        ("pack", "../pack", "2: `name` must be words"),
        (
            "pack",
            "bag",
            "2: `name` is \"bag\", and the folder is \"pack\"",
        ),
        ("pack", "12", "2: `name` must be text"),
        ("Pack a bag.", "\" \"", "3: `description` is empty"),
        (
            "description: Pack a bag.",
            &long,
            "3: `description` has 1025 characters",
        ),
        (
            "Pack a bag.",
            "Use when: packing",
            "3: the frontmatter is not valid",
        ),
        (
            "bag.\n",
            "bag.\nname: again\n",
            "4: the frontmatter is not valid",
        ),
        (
            "bag.\n",
            "bag.\nmetadata: 3\n",
            "4: `metadata` must be a mapping",
        ),
        (
            "bag.\n",
            "bag.\n\ncompatibility: [git]\n",
            "5: `compatibility` must be text",
        ),
    ] {
        for line_end in ["\n", "\r\n"] {
            fs::write(&file, MAIN.replace(right, wrong).replace('\n', line_end)).unwrap();
            let error = Skill::from_dir(&folder).unwrap_err().to_string();
            assert!(
                error.starts_with(&format!("{}:{expected}", file.display())),
                "{error}"
            );
        }
    }
    fs::write(&file, b"---\nname: pack\ndescription: caf\xe9\n---\n").unwrap();
    let error = Skill::from_dir(&folder).unwrap_err().to_string();
    assert!(error.ends_with("SKILL.md: is not Unicode text: save it as UTF-8"));
}

#[test]
fn a_path_stays_within_the_skill() {
    for path in [
        "../a",
        "a/../../b",
        "/a",
        "..\\a",
        "C:a",
        "a//b",
        "./a",
        "",
        "SKILL.md",
        "SKILL.md/a",
    ] {
        let error = Skill::from_files([("SKILL.md", MAIN), (path, MAIN)]).unwrap_err();
        assert!(
            error.to_string().starts_with(&format!("{path}: ")),
            "{error}"
        );
    }
    let error = Skill::from_files([("skill.md", MAIN)]).unwrap_err();
    assert!(error.to_string().starts_with("SKILL.md: is missing"));
}

#[test]
fn a_skill_is_as_large_as_every_host_takes_and_no_larger() {
    let with_files = |count| {
        let others = (1..count).map(|number: u32| (number.to_string(), ""));
        Skill::from_files(others.chain([("SKILL.md".into(), MAIN)]))
    };
    assert!(with_files(512).is_ok());
    assert!(with_files(513).unwrap_err().to_string().contains("512"));

    let (_outer, folder) = folder();
    let large = fs::File::create(folder.join("lists/beach.md")).unwrap();
    let room = (16 << 20) - MAIN.len() as u64;
    large.set_len(room).unwrap();
    assert!(Skill::from_dir(&folder).is_ok());
    large.set_len(room + 1).unwrap();
    assert!(
        Skill::from_dir(&folder)
            .unwrap_err()
            .to_string()
            .contains("16 MiB")
    );
}

#[tokio::test]
async fn a_folder_is_read_once_and_without_its_hidden_files() {
    let (outer, folder) = folder();
    fs::create_dir(folder.join(".git")).unwrap();
    for hidden in [".env", ".git/config", "lists/.DS_Store"] {
        fs::write(folder.join(hidden), "secret").unwrap();
    }
    let skill = Skill::from_dir(folder.join("lists/..")).unwrap();
    let error = Skill::from_dir(folder.join("SKILL.md")).unwrap_err();
    assert!(error.to_string().contains("is not a folder"));
    drop(outer);
    let embedded = Skill::from_files([("SKILL.md", MAIN), ("lists/beach.md", "- Towel")]);
    assert_eq!(entry(skill).await, entry(embedded.unwrap()).await);
    let error = Skill::from_dir(&folder).unwrap_err().to_string();
    assert!(error.starts_with(&format!("{}: ", folder.display())));
}

#[cfg(unix)]
#[tokio::test]
async fn a_link_is_followed_only_within_the_folder() {
    use std::os::unix::fs::symlink;

    let (outer, folder) = folder();
    fs::write(outer.path().join("pack-secret"), "secret").unwrap();
    let link = folder.join("link");
    for (target, problem) in [
        ("../pack-secret", "leads out of the skill"),
        ("..", "leads out of the skill"),
        (".", "a folder that holds it"),
        ("nowhere", "No such file"),
    ] {
        symlink(target, &link).unwrap();
        let error = Skill::from_dir(&folder).unwrap_err().to_string();
        assert!(
            error.starts_with(&format!("{}: ", link.display())),
            "{error}"
        );
        assert!(error.contains(problem), "{error}");
        fs::remove_file(&link).unwrap();
    }

    symlink("lists", &link).unwrap();
    symlink("an-editors-lock", folder.join(".#SKILL.md")).unwrap();
    symlink(&folder, outer.path().join("current")).unwrap();
    let found = entry(Skill::from_dir(outer.path().join("current")).unwrap()).await;
    assert_eq!(
        column(found["resources"].as_array().unwrap(), "/uri"),
        json!([
            URI,
            "skill://pack/link/beach.md",
            "skill://pack/lists/beach.md"
        ])
    );
}
