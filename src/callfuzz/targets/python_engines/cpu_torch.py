"""Starts an environment that has torch, which vLLM and SGLang import and their parsers never use.

On Linux the default index has only a build that cannot be imported without 2.7 GB of CUDA
libraries, so that is the last resort.
"""

import shutil

from callfuzz.targets.python_engines.installer import Installer, InstallError

VERSION = "2.13.0"


def create_with_torch(installer: Installer) -> None:
    for source in (_from_pytorch, _from_conda_forge):
        try:
            source(installer)
            return
        except InstallError as error:
            installer.progress(str(error).splitlines()[0].rstrip(":"))
    installer.progress(
        "No CPU build of torch can be had, so the default build comes with 2.7 GB of CUDA "
        "libraries. No GPU is needed."
    )
    installer.create()
    installer.install(f"torch {VERSION}", f"torch=={VERSION}")


def _from_pytorch(installer: Installer) -> None:
    installer.create()
    if not installer.uv:
        installer.install("uv, which knows PyTorch's index", "uv")
    installer.install(
        f"torch {VERSION} from PyTorch's CPU index",
        *("--no-deps", "--torch-backend=cpu", f"torch=={VERSION}"),
        uv=installer.uv or installer.python.with_name("uv"),
    )


def _from_conda_forge(installer: Installer) -> None:
    conda = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)
    if not conda:
        raise InstallError("There is no micromamba, mamba or conda to get conda-forge's torch with")
    installer.clear()
    options = ("--yes", "--override-channels", "--channel=conda-forge")
    packages = ("python=3.11", "pip", f"pytorch={VERSION}=cpu_generic*")
    installer.run(
        f"Installing torch {VERSION} from conda-forge",
        [conda, "create", "--prefix", installer.prefix, *options, *packages],
    )
