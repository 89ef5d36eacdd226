from graphlib import TopologicalSorter

import grimp


def test_no_files_import_one_another_in_a_circle():
    """Imports inside functions count, and so do those for the type checker."""
    graph = grimp.build_graph("spanwright", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert "spanwright.model.recogniser" in imports["spanwright.model.loading"]
    TopologicalSorter(imports).prepare()  # raises CycleError, which names the circle
