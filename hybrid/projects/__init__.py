"""Projects: folders of the files that the command uses, with the steps that a person takes on them."""

from hybrid.projects.problem import ProblemProject
from hybrid.projects.project import Project
from hybrid.projects.roster import RosterProject
from hybrid.projects.workspace import Workspace

__all__ = ["ProblemProject", "Project", "RosterProject", "Workspace"]
