"""Video files, and the video streams that DICOM can wrap."""

from collections.abc import Sequence
from fractions import Fraction
from io import BytesIO
from typing import IO

import av
import numpy as np

from angiometry.datatypes.run import Run
from angiometry.errors import ReadError
from angiometry.io.damage import reading
from angiometry.io.limits import check_size

# A playlist saved under a video's name would make FFmpeg open other files, or the network.
_OPTIONS = {
    "format_whitelist": "mov,avi,matroska,asf,mpeg,mpegts,mpegvideo,h264,hevc",
    "protocol_whitelist": "none",
}


def read_video(file: IO[bytes], most_frames: int | None = None) -> Run:
    with (
        reading("The video"),
        av.open(file, "r", options=_OPTIONS) as container,
    ):
        if not container.streams.video:
            raise ReadError("The file has no video stream.")
        stream = container.streams.video[0]
        codec = stream.codec_context
        codec.options = {"err_detect": "explode"}
        is_deep = codec.format is not None and codec.format.components[0].bits > 8
        frames: list[np.ndarray] = []
        times: list[float] = []
        packets = 0
        for packet in container.demux(stream):
            packets += packet.size > 0
            # Headers may leave the length out, so the limits are checked as frames arrive.
            if packets % 64 == 1:
                check_size(max(stream.frames, packets), codec.height, codec.width, 2 + 2 * is_deep)
            for frame in packet.decode():
                if packet.is_corrupt or frame.is_corrupt:
                    raise ReadError(f"The video is damaged or cut off at frame {len(frames) + 1}.")
                frames.append(frame.to_ndarray(format="gray16le" if is_deep else "gray"))
                times += [] if frame.time is None else [frame.time]
            if most_frames and len(frames) >= most_frames:
                return Run(np.stack(frames[:most_frames]))
        # An AVI header also counts the frames that were dropped in recording, which take no room.
        last_s = max(times, default=0)
        reached = max(packets, 1 + round(last_s * (stream.average_rate or 0)))
        if not frames or reached < stream.frames:
            raise ReadError(f"The video is cut off after {len(frames)} frames.")
        times_ms = tuple(1000 * (time - times[0]) for time in times)
        return Run(
            np.stack(frames),
            pixel_aspect=float(1 / (stream.sample_aspect_ratio or 1)),
            frame_times_ms=times_ms if len(times) == len(frames) else None,
            encoding=f"{codec.name} video",
        )


def webm_bytes(frames: Sequence[np.ndarray], frames_per_second: float) -> bytes:
    """8-bit grey frames as a video that browsers play, with little loss."""
    buffer, rate = BytesIO(), Fraction(min(max(frames_per_second, 0.5), 60)).limit_denominator(100)
    options = {"crf": "12", "b": "0", "deadline": "realtime", "cpu-used": "8"}
    with av.open(buffer, "w", format="webm") as container:
        stream = container.add_stream("vp9", rate, options)
        assert isinstance(stream, av.VideoStream)
        codec = stream.codec_context
        (codec.height, codec.width), codec.pix_fmt = frames[0].shape, "yuv420p"
        for frame in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "gray")))
        container.mux(stream.encode())
    return buffer.getvalue()
