"""The JobHost of a load on the built-in agent, when its slices run on Ray."""

from dataclasses import replace
from functools import cached_property

from comporta.agent.host import RemoteHost
from comporta.api.files import Folder
from comporta.api.jobs import LoadResult, Result
from comporta.executors.ray.executor import Ray


class RayHost(RemoteHost):
    """The nodes cannot upload, so all files are written straight to where the lease's uploads would go."""

    @cached_property
    def staging(self) -> Folder:
        assert self._config.open_staging
        assert self._assignment.ray
        return self._config.open_staging(self._assignment.ray)

    @cached_property
    def executor(self) -> Ray:
        return Ray(self.scratch, self.cancellation, self.log)

    def with_uploaded_names(self, result: Result) -> Result:
        """The server looks for each name in that folder, and nowhere else."""
        assert isinstance(result, LoadResult)
        folder = f"{self.staging.path}/"
        staged = []
        for each in result.staged:
            files = [replace(file, path=file.path.removeprefix(folder), stats={}) for file in each.files]
            staged.append(each.model_copy(update={"files": files}))
        return result.model_copy(update={"staged": staged})
