/* The CRC-32 of gzip and Parquet. */
#ifndef QDP_SOURCES_CODEC_CRC32_H
#define QDP_SOURCES_CODEC_CRC32_H

#include <stddef.h>
#include <stdint.h>

/* Extends `crc`, which is 0 for no bytes. */
uint32_t qdp_crc32(uint32_t crc, const uint8_t *bytes, size_t count);

/* The checksum of a whole is the exclusive or of its parts' shares. This is the share of a part with that
 * checksum, which so many bytes follow. */
uint32_t qdp_crc32_share(uint32_t crc, size_t bytes_after);

#endif
