"""The parts of the main window, which actions and docks pass on to the views."""

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMainWindow

from eyeline.gui.app.opener import Opener
from eyeline.gui.app.workspaces import Workspaces
from eyeline.gui.canvas.canvas import Canvas
from eyeline.gui.dialogs.blind_sample import BlindSample
from eyeline.gui.services.attributes import Attributes
from eyeline.gui.services.carrier import Carrier
from eyeline.gui.services.editor import Editor
from eyeline.gui.services.image_list import ImageList
from eyeline.gui.services.learning.teaching import Teaching
from eyeline.gui.services.navigator import Navigator
from eyeline.gui.services.player import Player
from eyeline.gui.services.proposals import Proposals
from eyeline.gui.services.runner import Runner
from eyeline.gui.services.session import Session
from eyeline.gui.widgets.banner import Banner
from eyeline.gui.widgets.lazy_dock import BuildQueue, LazyDock


class WindowParts(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        self.session = Session(self)
        self.editor = Editor(self.session)
        self.attributes = Attributes(self.editor)
        self.runner = Runner(self.session, self)
        self.teaching = Teaching(self.session, self)
        self.proposals = Proposals(self.session, self.teaching)
        self.navigator = Navigator(self.editor, self.proposals)
        self.player = Player(self.session)
        self.carrier = Carrier(self.session, self.player, self)
        self.image_list = ImageList(self.session)
        self.opener = Opener(self.session, self.image_list, self)
        self.canvas = Canvas(self.editor)
        self.banner = Banner(self.canvas)
        self.blind_sample = BlindSample(self.editor, self.image_list, self.banner)
        self.workspaces = Workspaces(self)
        # The first opens when the first picture is up, and the second when the plots' library has loaded.
        self.panel_queue, self.plot_queue = BuildQueue(self), BuildQueue(self)
        self.docks: dict[str, LazyDock] = {}
        self.commands: dict[str, QAction] = {}  # by their names in the table of actions
        self.shared: dict[object, object] = {}  # what `views.once` has built
