-- The table of orders.sql, for MariaDB. Set @rows first.
create table orders (
    id bigint primary key,
    customer_id int,
    branch_id smallint,
    issued_on date,
    updated_at datetime(6),
    total decimal(14, 2),
    discount decimal(14, 2),
    status varchar(10),
    customer_name varchar(40),
    doc_key char(32),
    note varchar(80),
    paid tinyint
) character set utf8mb4;
insert into orders
select seq,
       crc32(seq) & 262143,
       seq % 40,
       date '2022-01-01' + interval (seq * 1460 div @rows) day,
       timestamp '2022-01-01 00:00:00' + interval (seq * (1440 * 86400000000 div @rows)) microsecond,
       (crc32(seq + 1) & 1048575) / 100,
       (crc32(seq + 2) & 4095) / 100,
       elt(1 + seq % 4, 'aberto', 'faturado', 'cancelado', 'entregue'),
       concat('Cliente ', crc32(seq) & 262143),
       md5(seq),
       if(seq % 5 = 0, concat('Entrega em São João, ref. ', seq), null),
       seq % 3 = 0
from seq_1_to_1000000000
where seq <= @rows;
