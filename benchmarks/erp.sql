-- An ERP of 200 tables: 120 registers of 10 to 2,000 rows, 60 tables of 10,000 to 19,000 and 20 of 50,000 to 100,000.
DO $$
DECLARE
    kind text;
    size int;
BEGIN
    FOR n IN 1..200 LOOP
        kind := CASE WHEN n <= 120 THEN 'cadastro' ELSE (ARRAY['titulo', 'nota', 'log', 'saldo'])[n % 4 + 1] END;
        size := CASE WHEN n <= 120 THEN 10 + n * n / 8 WHEN n <= 180 THEN 10000 + (n - 120) * 150 ELSE 50000 + (n - 180) * 2500 END;
        EXECUTE format(
            'CREATE TABLE %I (id bigserial PRIMARY KEY, codigo varchar(12) NOT NULL, descricao text, filial int,
                              valor numeric(14, 2), ativo boolean, %s)',
            kind || '_' || n,
            CASE kind WHEN 'titulo' THEN 'atualizado_em timestamp NOT NULL'
                      WHEN 'nota' THEN 'data_emissao date NOT NULL'
                      WHEN 'log' THEN 'momento timestamp NOT NULL'
                      ELSE 'validade date' END);
        EXECUTE format(
            $rows$INSERT INTO %I SELECT i, lpad((i * 7919 %% 1000003)::text, 8, '0'),
                         CASE WHEN i %% 9 > 0 THEN 'Descrição ' || left(md5(i::text), 5 + i %% 20) END, i %% 12,
                         i * 37 %% 1000000 / 100.0, i %% 5 > 0, timestamp '2024-01-01' + i * interval '7 minutes'
                  FROM generate_series(1, %s) i$rows$,
            kind || '_' || n, size);
    END LOOP;
END $$;
ANALYZE;
