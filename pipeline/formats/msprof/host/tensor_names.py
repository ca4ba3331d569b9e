"""The vendor's names for tensor data types and memory formats."""

_UNDEFINED = 0xFFFFFFFF


def _numbered(first: int, names: str, pattern: str = "{}") -> dict[int, str]:
    return {number: pattern.format(name) for number, name in enumerate(names.split(), first)}


DATA_TYPES = (
    _numbered(0, "FLOAT FLOAT16 INT8 INT32 UINT8")
    | _numbered(
        6,
        """INT16 UINT16 UINT32 INT64 UINT64 DOUBLE BOOL STRING DUAL_SUB_INT8 DUAL_SUB_UINT8
        COMPLEX64 COMPLEX128 QINT8 QINT16 QINT32 QUINT8 QUINT16 RESOURCE STRING_REF DUAL""",
    )
    | _numbered(
        26,
        """VARIANT BF16 UNDEFINED INT4 UINT1 INT2 UINT2 COMPLEX32 HIFLOAT8 FLOAT8_E5M2
        FLOAT8_E4M3FN FLOAT8_E8M0 FLOAT6_E3M2 FLOAT6_E2M3 FLOAT4_E2M1 FLOAT4_E1M2 MAX""",
        "DT_{}",
    )
    | _numbered(
        229,
        """NUMBER_TYPE_BEGIN BOOL INT INT8 INT16 INT32 INT64 UINT UINT8 UINT16 UINT32 UINT64 FLOAT
        FLOAT16 FLOAT32 FLOAT64 COMPLEX NUMBER_TYPE_END""",
        "{}_",
    )
    | {_UNDEFINED: "UNDEFINED"}
)

FORMATS = (
    _numbered(
        0,
        """NCHW NHWC ND NC1HWC0 FRACTAL_Z NC1C0HWPAD NHWC1C0 FSR_NCHW FRACTAL_DECONV C1HWNC0
        FRACTAL_DECONV_TRANSPOSE FRACTAL_DECONV_SP_STRIDE_TRANS NC1HWC0_C04 FRACTAL_Z_C04 CHWN
        FRACTAL_DECONV_SP_STRIDE8_TRANS HWCN NC1KHKWHWC0 BN_WEIGHT FILTER_HWCK""",
    )
    | _numbered(20, "LOOKUPS KEYS VALUE OUTPUT HITS", "HASHTABLE_LOOKUP_{}")
    | _numbered(
        25,
        """C1HWNCoC0 MD NDHWC FRACTAL_ZZ FRACTAL_NZ NCDHW DHWCN NDC1HWC0 FRACTAL_Z_3D CN NC DHWNC
        FRACTAL_Z_3D_TRANSPOSE FRACTAL_ZN_LSTM FRACTAL_Z_G RESERVED ALL NULL ND_RNN_BIAS
        FRACTAL_ZN_RNN NYUV NYUV_A NCL FRACTAL_Z_WINO C1HWC0""",
    )
    | _numbered(50, "16 32 2 4 8", "FRACTAL_NZ_C0_{}")
    | _numbered(
        200,
        """UNKNOWN DEFAULT NC1KHKWHWC0 ND NCHW NHWC HWCN NC1HWC0 FRAC_Z C1HWNCOC0 FRAC_NZ
        NC1HWC0_C04 FRACTAL_Z_C04 NDHWC FRACTAL_ZN_LSTM FRACTAL_ZN_RNN ND_RNN_BIAS NDC1HWC0 NCDHW
        FRACTAL_Z_3D DHWNC DHWCN""",
        "{}_",
    )
    | {55: "END", 255: "MAX"}
)


def data_type_name(code: int) -> str:
    return DATA_TYPES.get(code, str(code))


def format_name(code: int) -> str:
    """The low byte is the format; bits 8 to 23 hold a sub-format, such as a group count."""
    if code == _UNDEFINED:
        return "UNDEFINED"
    name, sub_format = FORMATS.get(code & 0xFF, str(code & 0xFF)), code >> 8 & 0xFFFF
    return f"{name}:{sub_format}" if sub_format else name
