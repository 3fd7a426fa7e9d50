"""The editor's Load section and the deletion sync, in Portuguese: its labels are those that Lumo's users look for."""

import re

from playwright.sync_api import expect

from tests.support.source import wait_until


def test_pairs_key_and_deletion_sync(served, visit):
    served.erp("CREATE TABLE orders AS SELECT n AS id, DATE '2026-01-01' + n AS changed FROM generate_series(1, 10) n")
    served.ready("SELECT * FROM orders WHERE changed > '{LastDataPoint}'", "Incremental", "CHANGED", lookback="1d")
    served.run()
    served.erp("DELETE FROM orders WHERE id < 3")
    user = visit(served.server, "admin", "flows/1?node=source", locale="pt-BR")
    expect(user.card("Opção Credencial (Credential)")).to_contain_text("credencial")
    expect(user.page.get_by_text("Minha Mesa")).to_be_visible()
    user.page.get_by_role("tab", name="Carga").click()

    try_the_pairs(user)
    give_the_table_a_key(user)
    assert (saved(served, "table")["key_columns"], saved(served, "flow")["write_mode"]) == (["ID"], "upsert")
    set_up_the_sweep(user)
    schedule_the_sweep(user)
    expect(user.button("Executar agora")).to_be_visible()
    assert saved(served, "schedule")["flows"] == [{"flow_etl_id": 1, "context": "KeySweep"}]
    assert len(served.ids()) == 10

    user.go("flows/1?tab=load")
    sweep_by_hand(user)
    assert (saved(served, "flow")["lookback"], served.ids()) == ("2d", list(range(3, 11)))

    user.page.go_back()
    radio(user, "Total").check()
    user.button("Remover a consulta de chaves").click()
    expect(user.page.get_by_text("Nada a configurar")).to_be_visible()


def saved(served, kind):
    return served.server.api.get(f"resources/{kind}/1").json()["payload"]


def radio(user, name):
    return user.page.get_by_role("radio", name=name, exact=True)


def simulator(user):
    return user.page.get_by_role("region", name="Simulador")


def try_the_pairs(user):
    for group, names in {
        "Extração": ["Total", "Janela", "Incremental"],
        "Gravação": ["Substituir tudo", "Substituir a janela", "Atualizar por chave", "Somente inserir"],
    }.items():
        expect(user.page.get_by_role("radiogroup", name=group).locator("label")).to_have_text(names)
    expect(user.field("Coluna de corte")).to_have_value("CHANGED")
    expect(radio(user, "Somente inserir")).to_be_checked()
    expect(radio(user, "Atualizar por chave")).to_be_disabled()
    expect(radio(user, "Atualizar por chave")).to_have_accessible_description(re.compile("table_1.*chave única"))
    expect(simulator(user)).to_contain_text("Duplicada: ID 1, 2.")
    expect(user.page.get_by_role("checkbox", name="Sincronizar exclusões")).to_have_count(0)

    radio(user, "Janela").check()
    expect(user.field("Coluna de janela")).to_be_visible()
    radio(user, "Total").check()
    expect(simulator(user)).to_contain_text("A tabela fica igual à origem.")
    why = user.button("Ver o motivo: Atualizar por chave")
    expect(why).to_have_accessible_description(re.compile("exclusões"))
    why.press("Enter")
    expect(simulator(user)).to_contain_text("Sobrando: ID 3, 4.")
    radio(user, "Incremental").check()
    user.field("Recuo").fill("2d")


def give_the_table_a_key(user):
    user.page.get_by_role("region", name="Tabela de destino").get_by_role("button", name="Editar a chave").click()
    user.page.get_by_role("radiogroup", name="Tipo de Chave").get_by_label("Chave Única", exact=True).check()
    user.choose("Colunas Chave", "ID")
    user.page.get_by_role("heading", name="Chave da tabela table_1").click()
    user.button("Salvar a chave").click()
    user.button("Salvar a tabela e o flow").wait_for()
    # A press that comes sooner is the second half of a double click, and confirms nothing.
    user.page.wait_for_timeout(800)
    user.button("Salvar a tabela e o flow").click()
    expect(radio(user, "Atualizar por chave")).to_be_checked()
    expect(radio(user, "Somente inserir")).to_be_disabled()


def set_up_the_sweep(user):
    dialog = user.page.get_by_role("dialog", name="Sincronizar exclusões")
    user.page.get_by_role("checkbox", name="Sincronizar exclusões", exact=True).check()
    expect(user.page.get_by_text("Nada é sincronizado enquanto não houver uma consulta de chaves.")).to_be_visible()
    user.button("Configurar consulta").click()
    expect(user.field("Credencial")).to_have_value("credential_1")
    user.write("Consulta de chaves", "SELECT id AS code FROM orders ")
    user.button("Testar consulta").click()
    expect(dialog).to_contain_text("Falta devolver: ID Tire da consulta: CODE")
    user.write("Consulta de chaves", "SELECT id FROM orders ")
    user.button("Testar consulta").click()
    expect(dialog).to_contain_text(re.compile(r"As colunas batem com a chave de table_1\..*Seriam excluídas2"))
    user.button("Aplicar").click()
    expect(simulator(user)).to_contain_text("removida pela varredura")
    user.button("Salvar").click()
    expect(user.page.get_by_text("Tudo salvo")).to_be_visible()


def schedule_the_sweep(user):
    user.page.get_by_role("link", name="Agendar").click()
    expect(user.page.get_by_role("navigation").get_by_role("link", name="Agendamentos")).to_be_visible()
    expect(user.field("Contexto")).to_have_value("Sincronizar exclusões")
    expect(user.field("Frequência")).to_have_value("Diária")
    user.choose("Frequência", "Horas")
    expect(user.field("A cada")).to_have_value("1")
    user.field("Entre").fill("06:00")
    user.field("e").fill("22:00")
    # Paused, or it could fire during the test.
    user.page.get_by_role("switch", name="Ativo").press("Space")
    user.button("Salvar").click()


def sweep_by_hand(user):
    user.button("Executar").click()
    user.choose("Contexto", "Sincronizar exclusões")
    user.confirm("Executar")
    message = "2 de 10 linhas marcadas como excluidas."
    expect(user.page.get_by_role("alert").filter(has_text=message)).to_be_visible()
    expect(user.page.locator("dl")).to_contain_text("Linhas de Entrada8Linhas de Saída0")
    expect(user.page.get_by_role("region", name="Linhas do log")).to_contain_text(re.compile(f"{message}$"))


def test_a_flow_is_changed_to_go_by_row_version(served, visit):
    served.erp("CREATE TABLE saldos AS SELECT n AS id, n AS v FROM generate_series(1, 10) n")
    served.ready("SELECT * FROM saldos WHERE v > {LastDataPoint}", "Incremental", "V", ["ID"], lookback=5)
    user = visit(served.server, "admin", "flows/1?tab=load", locale="pt-BR")
    expect(radio(user, "Por uma coluna")).to_be_checked()
    user.field("Coluna de corte").fill("")
    expect(radio(user, "Por uma coluna")).to_be_checked()
    radio(user, "Pela versão da linha").check()
    expect(user.page.get_by_text("WHERE {Changed}", exact=True)).to_be_visible()
    expect(user.field("Recuo")).to_have_count(0)

    user.page.get_by_role("tab").first.click()
    user.card("source").click()
    user.write("SQL", "SELECT * FROM saldos WHERE ")
    user.page.keyboard.type("{Ch")
    user.page.locator(".cm-completionLabel").get_by_text("Changed", exact=True).click()
    user.button("Salvar").click()
    wait_until(lambda: "WHERE {Changed}" in str(saved(served, "flow")), 20)
    user.page.get_by_role("tab", name="Carga").click()
    expect(radio(user, "Pela versão da linha")).to_be_checked()
    assert not saved(served, "flow").keys() & {"load_type_column", "lookback"}
    served("pull")
    served.run()
    served.erp("UPDATE saldos SET v = 0 WHERE id = 1")
    assert served.run()["rowsIn"] == 1

    user.go("flows")
    user.button("Novo flow").click()
    user.field("Nome").fill("Estoque")
    radio(user, "Incremental").check()
    radio(user, "Pela versão da linha").check()
    user.confirm("Criar")
    user.page.get_by_role("tab", name="Carga").click()
    expect(radio(user, "Pela versão da linha")).to_be_checked()
