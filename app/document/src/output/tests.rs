use super::*;

#[test]
fn a_failed_write_leaves_the_old_file_and_nothing_else() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("scene.toml");
    write_bytes(&path, b"old").unwrap();
    let failed = write(&path, |out| -> Result<()> {
        out.write_all(&[0; 1 << 20])?;
        Err(io::Error::from(io::ErrorKind::StorageFull).into())
    });
    assert!(failed.unwrap_err().to_string().contains("scene.toml"));
    assert_eq!(fs::read(&path).unwrap(), b"old");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn a_missing_folder_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let error = write_bytes(&folder.path().join("nowhere/a.csv"), b"").unwrap_err();
    assert!(format!("{error:#}").ends_with("nowhere does not exist"));
}

#[cfg(unix)]
#[test]
fn links_and_permissions_survive() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = tempfile::tempdir().unwrap();
    let (real, link) = (folder.path().join("real"), folder.path().join("link"));
    fs::write(&real, "old").unwrap();
    fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
    symlink(&real, &link).unwrap();
    write_durably(&link, b"new").unwrap();
    assert!(link.is_symlink());
    assert_eq!(fs::read(&real).unwrap(), b"new");
    assert_eq!(fs::metadata(&real).unwrap().permissions().mode() & 0o777, 0o640);
}

/// Writes `contents`, and makes the last step fail by putting a folder in the file's place.
fn write_obstructed(path: &Path, contents: &str) -> String {
    let failed = write(path, |out| {
        fs::create_dir(path)?;
        Ok(out.write_all(contents.as_bytes())?)
    });
    fs::remove_dir(path).unwrap();
    format!("{:#}", failed.unwrap_err())
}

#[test]
fn a_finished_file_that_cannot_take_its_name_is_kept_nearby_and_replaces_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let cases = [("a.b.csv", "a.b.new.csv"), ("a.b.csv", "a.b.new-2.csv"), ("c", "c.new")];
    for (name, kept) in cases {
        let said = write_obstructed(&folder.path().join(name), kept);
        assert!(said.ends_with(&format!("kept as {}", folder.path().join(kept).display())));
    }
    for (_, kept) in cases {
        assert_eq!(fs::read_to_string(folder.path().join(kept)).unwrap(), kept);
    }
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), cases.len());
}

#[cfg(unix)]
#[test]
fn a_finished_file_keeps_its_temporary_name_if_it_can_have_no_other() {
    let folder = tempfile::tempdir().unwrap();
    let said = write_obstructed(&folder.path().join("a".repeat(255)), "lines");
    assert_eq!(fs::read_to_string(said.split_once("kept as ").unwrap().1).unwrap(), "lines");
}

#[cfg(unix)]
#[test]
fn a_chain_of_dangling_links_is_written_through_and_a_loop_is_refused() {
    use std::os::unix::fs::symlink;
    let folder = tempfile::tempdir().unwrap();
    let at = |name| folder.path().join(name);
    fs::create_dir(at("inner")).unwrap();
    let links = [("a", "inner/b"), ("inner/b", "c"), ("x", "y"), ("y", "x"), ("lost", "no/file")];
    for (link, to) in links {
        symlink(to, at(link)).unwrap();
    }
    write_bytes(&at("a"), b"new").unwrap();
    assert_eq!(fs::read(at("inner/c")).unwrap(), b"new");
    for (name, cause) in [("x", "form a loop"), ("lost", "no does not exist")] {
        assert!(format!("{:#}", write_bytes(&at(name), b"").unwrap_err()).ends_with(cause));
    }
    assert!(links.iter().all(|(link, _)| at(link).is_symlink()));
}

#[cfg(windows)]
#[test]
fn a_file_that_another_program_holds_is_refused_before_the_work_and_spared_after_it() {
    use std::os::windows::fs::OpenOptionsExt;
    const FILE_SHARE_READ: u32 = 1;
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.csv");
    fs::write(&path, "old").unwrap();
    let _held = File::options().read(true).share_mode(FILE_SHARE_READ).open(&path).unwrap();
    let refused = write(&path, |_| -> Result<()> { panic!("the work began") }).unwrap_err();
    assert!(format!("{refused:#}").contains("open in another program"));
    assert!(write_bytes(&path, b"new").is_err());
    assert_eq!(fs::read(folder.path().join("a.new.csv")).unwrap(), b"new");
}
