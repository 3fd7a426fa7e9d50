-- An invented ERP. Its dates count back from today, and its values follow from the ids, so every copy is alike.
CREATE TABLE clientes (id INTEGER PRIMARY KEY, nome VARCHAR NOT NULL, cidade VARCHAR, uf VARCHAR);
INSERT INTO clientes
SELECT i,
       ['Mercado', 'Padaria', 'Farmácia', 'Oficina', 'Papelaria'][1 + i % 5] || ' '
           || ['Ipê', 'Jatobá', 'Maré', 'Sertão', 'Aurora', 'Cerrado', 'Pampa', 'Igarapé'][1 + i // 5 % 8],
       ['São Paulo', 'Recife', 'Curitiba', 'Belém'][1 + i % 4],
       ['SP', 'PE', 'PR', 'PA'][1 + i % 4]
FROM range(1, 41) AS t(i);

CREATE TABLE pedido_itens (pedido_id INTEGER, produto_id INTEGER, quantidade INTEGER, valor_item DECIMAL(12, 2));
INSERT INTO pedido_itens
SELECT p, 1 + (p * 7 + n * 13) % 60, 1 + (p + n) % 5, (1 + (p + n) % 5) * (4.90 + (p * 7 + n * 13) % 60 * 1.35)
FROM range(1, 601) AS pedidos(p), range(3) AS itens(n)
WHERE n <= p % 3;

-- Five orders a day, the last of them yesterday.
CREATE TABLE pedidos (
    id INTEGER PRIMARY KEY, cliente_id INTEGER, data_emissao DATE NOT NULL, status VARCHAR,
    valor_total DECIMAL(12, 2), atualizado_em TIMESTAMP NOT NULL
);
INSERT INTO pedidos
SELECT pedido_id, 1 + pedido_id * 11 % 39, current_date - 1 - (600 - pedido_id) // 5 AS dia,
       CASE WHEN pedido_id > 580 THEN 'aberto' ELSE 'faturado' END,
       sum(valor_item), dia + to_hours(8 + (pedido_id - 1) % 5 * 2)
FROM pedido_itens GROUP BY pedido_id ORDER BY pedido_id;

CREATE TABLE titulos (
    id INTEGER PRIMARY KEY, pedido_id INTEGER, data_emissao DATE NOT NULL, data_vencimento DATE,
    data_pagamento DATE, valor DECIMAL(12, 2)
);
INSERT INTO titulos
SELECT id, id, data_emissao, data_emissao + 28,
       CASE WHEN id % 10 > 0 AND data_emissao + 28 < current_date THEN data_emissao + 28 END, valor_total
FROM pedidos WHERE status = 'faturado';

CREATE TABLE eventos (id BIGINT PRIMARY KEY, pedido_id INTEGER, evento VARCHAR, ocorrido_em TIMESTAMP);
INSERT INTO eventos SELECT id, id, 'criado', atualizado_em FROM pedidos;
