import shutil
from collections import Counter
from itertools import pairwise

import PIL.Image
import pytest

from eyeline import core
from eyeline.core.labelling.shares.shares import holders_by_image


def add_stills(folder, names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        PIL.Image.frombytes("L", (32, 1), name.encode().ljust(32)).save(folder / name)


@pytest.fixture
def stills(tmp_path):
    add_stills(tmp_path / "stills", [f"{n}.png" for n in range(100)])
    with core.Project.open(tmp_path / "stills") as project:
        yield project


def deal(project, people, **settings):
    """Gives each path's people, joined by a plus."""
    project.apply(core.plan_deal(project, people.split(), core.DealSettings(**settings)).edit)
    holders = holders_by_image(project)
    return {image.path: "+".join(sorted(holders[image.id])) for image in project.images()}


def test_shares_are_even_and_everyone_has_the_overlap(stills):
    assert Counter(deal(stills, "ana ben cy").values()) == {"ana": 30, "ben": 30, "cy": 30, "ana+ben+cy": 10}
    for share in core.shares_of(stills):
        assert (len(share.images), share.overlap) == (40, 10)
        assert core.Filter.parse(stills, share.filter).images(stills, stills.layer()) == share.images


def test_the_seed_decides_and_the_order_of_names_does_not(stills):
    first = deal(stills, "ana ben")
    assert deal(stills, "ben ANA", redo=True) == first != deal(stills, "ana ben", redo=True, seed=1)


def test_one_undo_step_takes_it_all_back(stills):
    history = core.History(stills.apply)
    history.apply(core.plan_deal(stills, ["ana", "ben"]).edit)
    history.undo()
    assert (stills.attributes(), stills.all_image_attributes()) == ([], {})


def test_later_images_move_no_earlier_one(stills):
    before = deal(stills, "ana ben")
    assert core.plan_deal(stills, ["ana", "ben"], core.DealSettings(seed=5)).edit.changes == []
    add_stills(stills.root, [f"new{n}.png" for n in range(20)])
    after = deal(stills, "ana ben")
    assert before.items() <= after.items()
    assert Counter(after.values()) == {"ana": 54, "ben": 54, "ana+ben": 12}


def test_a_newcomer_gets_the_new_images_and_the_overlap(stills):
    deal(stills, "ana ben")
    add_stills(stills.root, [f"new{n}.png" for n in range(20)])
    assert Counter(deal(stills, "ana ben cy").values()) == {"ana": 45, "ben": 45, "cy": 18, "ana+ben+cy": 12}


@pytest.mark.parametrize(
    ("lengths", "most_stretches"), [([5] * 20, 20), ([100], 3), ([40, 30, 30], 5), ([45, 45, 10], 3)]
)
def test_clips_stay_whole_unless_the_shares_would_be_uneven(tmp_path, lengths, most_stretches):
    add_stills(
        tmp_path / "clips", [f"{c}/{n}.png" for c, length in enumerate(lengths) for n in range(length)]
    )
    with core.Project.open(tmp_path / "clips") as project:
        project.sampling = core.Sampling(numbered=True)
        owners = [(path.partition("/")[0], who) for path, who in deal(project, "ana ben").items()]
        assert Counter(who for _, who in owners) == {"ana": 45, "ben": 45, "ana+ben": 10}
        assert 1 + sum(a != b for a, b in pairwise(owners)) <= most_stretches
        last = f"0/{lengths[0] - 1}.png"
        add_stills(project.root, ["0/999.png"])
        after = deal(project, "ana ben", overlap=0)
        assert after["0/999.png"] == after[last] or "+" in after[last]


@pytest.mark.parametrize(
    ("people", "cause"),
    [([], "Name the people"), ("ana", "Name the people"), (["a", "A"], "twice"), (["a=b"], "'='")],
)
def test_bad_names_are_refused(stills, people, cause):
    with pytest.raises(core.EyelineError, match=cause):
        core.plan_deal(stills, people)


def test_a_share_is_handed_over_without_labels_and_comes_back_by_name(stills, tmp_path, command):
    five = core.built_in_scheme("five")
    stills.apply(core.scheme_change(stills, stills.layer(), five))
    stills.apply(
        core.define_attribute(stills, core.Attribute("glasses", "face", core.Kind.FLAG, shortcut="9"))
    )
    face = core.Face.from_eyes((5, 0), (15, 0), eyes_source=core.CLICKED)
    for image in stills.images():
        stills.add_faces(stills.layer(), image, [face])
    assert (
        "ana         55              10  dealt_to_ana=1" in command("deal", stills.root, "--to", "ana,ben")[1]
    )
    out = tmp_path / "post" / "box"
    assert command("hand-over", stills.root, "Ana", "-o", out)[0] == 0
    with core.Project.open(out) as theirs:
        assert [image.path for image in theirs.images()] == [i.path for i in core.shares_of(stills)[0].images]
        assert (theirs.layer().name, theirs.layer().scheme, theirs.face_counts(theirs.layer())) == (
            "ana",
            five,
            {},
        )
        assert theirs.attributes() == stills.attributes()
        theirs.add_faces(theirs.layer(), theirs.images()[0], [face])
    assert "may hold someone's work" in command("hand-over", stills.root, "ben", "-o", out)[2]
    assert "inside the project" in command("hand-over", stills.root, "ben", "-o", stills.root / "ben")[2]
    assert "dealt to: ana, ben" in command("hand-over", stills.root, "cy", "-o", tmp_path / "cy")[2]
    sent = shutil.copy(out / "project.eyeline", tmp_path / "download.eyeline")
    assert '1 face on 1 image for "ana"' in command("import", stills.root, sent)[2]


def test_a_cancelled_hand_over_leaves_nothing(stills, tmp_path):
    deal(stills, "ana ben")
    progress = core.Progress(lambda *_: progress.cancel())
    with pytest.raises(core.Cancelled):
        core.hand_over(stills, "ana", tmp_path / "post" / "ana", progress)
    assert list((tmp_path / "post").iterdir()) == []


def test_a_shared_video_is_copied_whole_and_says_so(tmp_path, request):
    (folder := tmp_path / "video").mkdir()
    shutil.copy(request.config.rootpath / "tests/released/0.1.0/clip.mp4", folder)
    with core.Project.open(folder) as project:
        deal(project, "ana ben", overlap=0)
        assert "The filter dealt_to_ben=1 lists only theirs" in core.hand_over(
            project, "ben", tmp_path / "ben"
        )
        with core.Project.open(tmp_path / "ben") as theirs:
            assert core.shares_of(theirs)[1] == core.shares_of(project)[1]


def test_values_that_were_handed_over_do_not_come_back_over_later_ones(stills, tmp_path):
    def set_values(project, image, **values):
        before = project.image_attributes(image)
        shares = {name: value for name, value in before.items() if name.startswith("dealt")}
        project.apply(core.Edit("set", [core.ImageChange(image.id, before, shares | values)]))

    stills.apply(core.plan_deal(stills, ["ana"]).edit)
    set_values(stills, first := stills.images()[0], part="train", blurred=True)
    core.hand_over(stills, "ana", tmp_path / "post" / "ana")
    set_values(stills, first, part="test")
    stills.apply(core.plan_deal(stills, ["ben"], core.DealSettings(redo=True)).edit)
    with core.Project.open(tmp_path / "post" / "ana") as theirs:
        set_values(theirs, theirs.images()[0], part="train", blurred=True, indoors=True)
        core.import_labels(stills, theirs.file, core.ImportOptions(replace=True))
    assert stills.image_attributes(first) == {"dealt_to_ben": True, "part": "test", "indoors": True}
    assert [len(share.images) for share in core.shares_of(stills)] == [0, 100]


def test_images_that_came_back_done_are_not_handed_over_again(stills, tmp_path):
    stills.apply(core.plan_deal(stills, ["ana"]).edit)
    layer, done = stills.add_layer(core.Layer(name="ana")), core.Marks(done=True)
    changes = [core.MarksChange(layer.id, image.id, core.Marks(), done) for image in stills.images()[2:]]
    stills.apply(core.Edit("done", changes))
    out = tmp_path / "post" / "ana"
    assert "Left out: 98 images" in core.hand_over(stills, "ana", out)
    with core.Project.open(out) as theirs:
        assert len(theirs.images()) == 2
