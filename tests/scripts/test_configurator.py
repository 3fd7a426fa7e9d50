from tests.support.project import node


def test_its_variables_reach_a_query(offline):
    script = 'print("olá", StartDate)\nvariables = {"Filiais": "1,2,7"}'
    query = offline.query("SELECT i AS id FROM range(9) t(i) WHERE i IN ({Filiais})")
    offline.ready([node("cfg", "PythonConfigurator", Script=script), query])
    offline.run()
    assert offline.ids() == [1, 2, 7]
