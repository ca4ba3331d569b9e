-- The id that CANN gives a text, as MsprofGetHashId does. Pass signed_bytes := true for text
-- beyond ASCII that an x86 host hashed.
CREATE MACRO _rolling_hash(bytes, factor) AS
list_reduce(bytes, lambda total, byte: (total * factor + byte) & 4294967295, 0::BIGINT)::UBIGINT;

CREATE MACRO _bytes(text, signed_bytes) AS
[
  pair - CASE WHEN signed_bytes AND pair > 127 THEN 256 ELSE 0 END
  FOR pair IN [('0x' || digits)::BIGINT FOR digits IN regexp_extract_all(hex(text::VARCHAR), '..')]
];

CREATE MACRO hash_id(text, signed_bytes := false) AS
CASE
  WHEN text = '' THEN 18446744073709551615::UBIGINT
  ELSE _rolling_hash(_bytes(text, signed_bytes), 29) * 4294967296::UBIGINT
    + _rolling_hash(_bytes(text, signed_bytes), 131)
END;
