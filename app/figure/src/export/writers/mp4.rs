//! MP4, by piping frames to the `ffmpeg` that is on the path.

use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::path::{self, Path};
use std::process::{Child, Command, Stdio};
use std::thread::{self, JoinHandle};

use anyhow::{Context, Result, anyhow, ensure};
use glam::UVec2;

const MISSING: &str = "an MP4 is made by ffmpeg, which is not on the path. Install it with \
    `sudo apt install ffmpeg`, `brew install ffmpeg` or `winget install ffmpeg`, or from \
    https://ffmpeg.org/download.html. A .gif or an animated .png needs no other program";

/// A running `ffmpeg`, which is stopped if it is dropped unfinished.
pub struct Encoder {
    child: Child,
    /// Read as it comes, so that ffmpeg never waits on a full pipe.
    complaints: Option<JoinHandle<String>>,
}

impl Encoder {
    /// Starts to write H.264, which every slide program plays, over the file at `path`.
    pub fn new(path: &Path, size: UVec2, fps: u16) -> Result<Self> {
        // With a protocol before it, no name is read as an option or as a URL.
        let mut output = OsString::from("file:");
        output.push(path::absolute(path)?);
        // Chroma is halved each way, so an odd side repeats its last pixels.
        let [right, bottom] = (size % 2).to_array();
        let filters = format!(
            "pad=iw+{right}:ih+{bottom},fillborders=right={right}:bottom={bottom}:mode=smear,\
             scale=out_color_matrix=bt709,format=yuv420p"
        );
        let mut command = Command::new("ffmpeg");
        command
            .args(["-loglevel", "error", "-y", "-f", "rawvideo", "-pixel_format", "rgba"])
            .args(["-video_size", &format!("{}x{}", size.x, size.y)])
            .args(["-framerate", &fps.to_string(), "-i", "pipe:0", "-vf", &filters])
            .args(["-c:v", "h264", "-crf", "18", "-colorspace", "bt709"])
            .args(["-color_primaries", "bt709", "-color_trc", "iec61966-2-1"])
            .args(["-movflags", "+faststart", "-f", "mp4"])
            .arg(output);
        let spawned = command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped());
        let mut child = spawned.spawn().map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => anyhow!(MISSING),
            _ => anyhow!(error).context("cannot start ffmpeg"),
        })?;
        let complaints = child.stderr.take().map(|mut stderr| {
            thread::spawn(move || {
                let mut bytes = Vec::new();
                stderr.read_to_end(&mut bytes).ok();
                String::from_utf8_lossy(&bytes).into_owned()
            })
        });
        Ok(Self { child, complaints })
    }

    pub fn push(&mut self, rgba: &[u8]) -> Result<()> {
        let sent = self.child.stdin.as_mut().context("ffmpeg has ended")?.write_all(rgba);
        sent.or_else(|error| self.finish().and(Err(error).context("ffmpeg stopped early")))
    }

    pub fn finish(&mut self) -> Result<()> {
        let status = self.child.wait()?;
        let said = self.complaints.take().and_then(|thread| thread.join().ok()).unwrap_or_default();
        ensure!(status.success(), "ffmpeg failed ({status}): {}", said.trim());
        Ok(())
    }
}

impl Drop for Encoder {
    fn drop(&mut self) {
        // Both fail only if it has already ended.
        self.child.kill().ok();
        self.child.wait().ok();
    }
}
