"""Dialogs show the settings that matter, and never hide a changed one."""

from dataclasses import dataclass

import pytest

from eyeline.core import Settings, parameter
from eyeline.core.estimators import registry
from eyeline.gui.dialogs.formats.export import ExportDialog
from eyeline.gui.widgets.parameter_form import ParameterForm


def shown(form):
    return [name for name, field in form.fields.items() if field.isVisibleTo(form)]


def test_training_opens_with_three_settings_and_a_click_shows_all(qtbot):
    qtbot.addWidget(form := ParameterForm(Settings))
    assert shown(form) == ["features", "depth", "boxes"]
    form.fold.button.click()
    assert shown(form) == list(form.fields)


@pytest.mark.parametrize("name", registry.estimator_entries())
def test_no_estimator_opens_with_more_than_three_settings(qtbot, name):
    qtbot.addWidget(form := ParameterForm(registry.estimator_type(name).Parameters))
    assert 1 <= len(shown(form)) <= 3


def test_nothing_is_folded_unless_some_parameters_are_main(qtbot):
    @dataclass
    class Parameters:
        one: int = parameter(1, "The first")
        two: bool = False

    qtbot.addWidget(form := ParameterForm(Parameters))
    assert (shown(form), form.fold) == (["one", "two"], None)


def test_a_folded_setting_is_named_while_it_differs_from_its_default(qtbot):
    qtbot.addWidget(form := ParameterForm(Settings))
    changes = form.fold.changes
    form.set_values({"depth": 1})
    assert not changes.isVisibleTo(form)
    form.set_values({"cells": 5, "root_split": "zero", "mirror": False})
    assert changes.isVisibleTo(form)
    assert changes.text() == "Not as usual: Cells = 5; Root split = zero; Mirror = off"
    assert form.parameters().cells == 5
    form.set_values(vars(Settings()))
    assert not changes.isVisibleTo(form)


def test_export_names_a_folded_filter_and_only_the_settings_of_its_format(user, photos):
    dialog = ExportDialog(user.open(photos).session, user.window)
    dialog.scope.filter.setText("size>40")
    dialog.format.setCurrentIndex(dialog.format.findData("crops"))
    dialog.eye_height.setValue(50)
    assert dialog.fold.changes.text() == "Not as usual: Filter = size>40; From the top to the eyes = 50 %"
    dialog.format.setCurrentIndex(dialog.format.findData("csv"))
    dialog.fold.open()
    assert dialog.angles.isVisibleTo(dialog) and not dialog.eye_height.isVisibleTo(dialog)
    dialog.fold.button.click()
    assert dialog.fold.changes.text() == "Not as usual: Filter = size>40"
