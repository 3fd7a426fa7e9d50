-- A day at the invented ERP.
UPDATE clientes SET cidade = 'Olinda' WHERE id = 1;
DELETE FROM clientes WHERE id = 40;

INSERT INTO pedidos VALUES
    (601, 2, current_date, 'aberto', 59.80, now()),
    (602, 3, current_date, 'aberto', 120.00, now());
INSERT INTO pedido_itens VALUES (601, 5, 2, 29.80), (601, 9, 1, 30.00), (602, 7, 4, 120.00);

UPDATE pedidos SET status = 'faturado', atualizado_em = now() WHERE id IN (581, 582, 583);
INSERT INTO titulos SELECT id, id, current_date, current_date + 28, NULL, valor_total FROM pedidos WHERE id IN (581, 582, 583);

DELETE FROM pedido_itens WHERE pedido_id = 590;
DELETE FROM pedidos WHERE id = 590;

UPDATE titulos SET data_pagamento = current_date WHERE id = 10;

INSERT INTO eventos VALUES
    (601, 601, 'criado', now()), (602, 602, 'criado', now()), (603, 581, 'faturado', now()),
    (604, 582, 'faturado', now()), (605, 583, 'faturado', now()), (606, 590, 'excluido', now());
