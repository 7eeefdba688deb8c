"""Where the Natural Scenes Dataset keeps its files, and what their numbers mean."""

from collections.abc import Mapping, Sequence

from striate.errors import InputError, suggest

BUCKET = "https://natural-scenes-dataset.s3.us-east-2.amazonaws.com"
ACCESS_FORM = "https://naturalscenesdataset.org"

SUBJECTS = tuple(f"subj{number:02d}" for number in range(1, 9))
SESSIONS = (40, 40, 32, 30, 40, 32, 40, 30)
TRIALS = 750  # in a session
REPEATS = 3
BETA_VERSIONS = ("betas_fithrf_GLMdenoise_RR", "betas_fithrf", "betas_assumehrf")
BETA_SUFFIXES = (".hdf5", ".nii.gz")  # the first is read if both are there: it is far faster

# The labels of prf-visualrois. 0 is cortex without a label, and -1 is not cortex.
ROIS: Mapping[str, tuple[int, ...]] = {
    "V1": (1, 2),
    "V2": (3, 4),
    "V3": (5, 6),
    "hV4": (7,),
    "V1v": (1,),
    "V1d": (2,),
    "V2v": (3,),
    "V2d": (4,),
    "V3v": (5,),
    "V3d": (6,),
}

DESIGN = "nsddata/experiments/nsd/nsd_expdesign.mat"
IMAGES = "nsddata/stimuli/nsd/shared1000"


def is_url(root: object) -> bool:
    return str(root).lower().startswith(("http://", "https://"))


def image_key(stimulus: str) -> str:
    return f"{IMAGES}/{stimulus}.png"


def stimulus_id(place: int, image: int) -> str:
    """From an image's place among the shared ones and its number in NSD, both counted from 1."""
    return f"shared{place:04d}_nsd{image:05d}"


def roi_key(subject: str) -> str:
    return f"nsddata/ppdata/{subject}/func1pt8mm/roi/prf-visualrois.nii.gz"


def prf_key(subject: str, quantity: str) -> str:
    """The receptive fields' `eccentricity` or `angle`, in degrees. Only the demo writes them."""
    return f"nsddata/ppdata/{subject}/func1pt8mm/prf_{quantity}.nii.gz"


def ncsnr_key(subject: str, version: str) -> str:
    return f"nsddata_betas/ppdata/{subject}/func1pt8mm/{version}/ncsnr.nii.gz"


def session_key(subject: str, version: str, session: int) -> str:
    """Without a suffix, since a session comes as .hdf5 and as .nii.gz."""
    return f"nsddata_betas/ppdata/{subject}/func1pt8mm/{version}/betas_session{session:02d}"


def roi_labels(roi: str) -> tuple[int, ...]:
    if roi not in ROIS:
        raise InputError(f"NSD has no ROI '{roi}'. {suggest(roi, ROIS)}")
    return ROIS[roi]


def name_subjects(subjects: Sequence[str | int]) -> list[str]:
    """NSD's names for subjects given by name or by number."""
    names = [
        f"subj{int(subject):02d}" if str(subject).isdecimal() else str(subject)
        for subject in subjects
    ]
    if not names:
        raise InputError("`subjects` is empty. Name at least one, or leave the key out for all 8.")
    for name in names:
        if name not in SUBJECTS:
            raise InputError(
                f"NSD has no subject '{name}', only subj01 to subj08. {suggest(name, SUBJECTS)}"
            )
        if names.count(name) > 1:
            raise InputError(f"`subjects` names {name} twice. Remove one.")
    return names
