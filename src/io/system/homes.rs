//! Where Terraform and OpenTofu look for a user's own files on each operating system.

use std::env;
use std::path::{Path, PathBuf};

use crate::value::release::Tool;

/// The places in which a tool looks, each list in order of preference. They need not exist.
pub struct Homes {
    /// The main CLI configuration file, such as `~/.terraformrc`.
    pub files: Vec<PathBuf>,
    /// The folder of further `.tfrc` files, such as `~/.terraform.d`.
    pub folders: Vec<PathBuf>,
    /// The filesystem mirrors that apply unless `provider_installation` is configured.
    pub mirrors: Vec<PathBuf>,
}

pub fn homes(tool: Tool) -> Homes {
    let home = if cfg!(windows) {
        dirs::config_dir()
    } else {
        env::home_dir()
    };
    let home = home.unwrap_or_default();

    let folder = home.join(if cfg!(windows) {
        "terraform.d"
    } else {
        ".terraform.d"
    });
    let file = home.join(if cfg!(windows) {
        "terraform.rc"
    } else {
        ".terraformrc"
    });
    let mut homes = Homes {
        files: vec![file],
        mirrors: vec![folder.join("plugins")],
        folders: vec![folder],
    };
    homes.mirrors.extend(system_mirrors(&home));

    if tool == Tool::Tofu {
        add_opentofu_places(&mut homes, &home);
    }
    homes
}

/// The mirrors in the operating system's usual places for application data.
fn system_mirrors(home: &Path) -> Vec<PathBuf> {
    if cfg!(windows) {
        return vec![home.join(r"HashiCorp\Terraform\plugins")];
    }
    if cfg!(target_os = "macos") {
        let plugins = "Library/Application Support/io.terraform/plugins";
        return vec![home.join(plugins), Path::new("/").join(plugins)];
    }

    let shared = env::var_os("XDG_DATA_DIRS").unwrap_or("/usr/local/share:/usr/share".into());
    dirs::data_dir()
        .into_iter()
        .chain(env::split_paths(&shared))
        .map(|data| data.join("terraform/plugins"))
        .collect()
}

/// OpenTofu reads Terraform's places too, but prefers its own configuration file.
fn add_opentofu_places(homes: &mut Homes, home: &Path) {
    let file = home.join(if cfg!(windows) { "tofu.rc" } else { ".tofurc" });
    homes.files.insert(0, file);

    if let Some(config) = env::var_os("XDG_CONFIG_HOME") {
        let folder = Path::new(&config).join("opentofu");
        homes.files.push(folder.join("tofurc"));
        homes.folders.push(folder);
    }
    if let Some(data) = env::var_os("XDG_DATA_HOME") {
        homes
            .mirrors
            .push(Path::new(&data).join("opentofu").join("plugins"));
    }
}
