"""The stated limits on input. Past one, the input is refused before it is worked on."""

MIB = 1024 * 1024

MAX_REQUEST_BYTES = MIB // 4  # one prediction, curve or design
MAX_FILE_BYTES = 64 * MIB  # a batch, a review or a file
MAX_UNPACKED_BYTES = 128 * MIB  # the inside of an XLSX
MAX_ROWS = 200_000
MAX_LINES = 3 * MAX_ROWS  # of a file, blank ones included
MAX_COLUMNS = 500
MAX_CELLS = 5_000_000
MAX_JSON_CONTAINERS = 1_000_000  # objects and arrays
# A review describes every set of every property, which takes more memory than a prediction does.
MAX_REVIEW_ROWS = 100_000
MAX_REVIEW_RESULTS = 200_000  # of all properties together, breaks included
MAX_REVIEW_CELLS = 2_000_000
MAX_REVIEW_GROUPS = 5_000  # of one property: its different mixes, specimens, ages and limits
MAX_REVIEW_JSON_BYTES = 32 * MIB  # each of its results becomes an object, unlike a batch's rows
MAX_BREAKS = 30
MAX_SIEVE_POINTS = 200
MAX_HEAVY_JOBS = 8  # batches, designs and reviews at once, in each worker
MAX_ERRORS_DESCRIBED = 500  # of a batch's bad rows; the rest are marked and counted
MAX_CONNECTIONS = 2_000  # in each worker, or fewer if the system allows fewer open files
MAX_HEAD_BYTES = MIB // 16  # a request's address and headers
MAX_STALL_SECONDS = 30  # for which a caller may send nothing, or leave an answer unread
MAX_UPLOAD_SECONDS = 120  # a slow upload must not hold its place for ever
MAX_CEMENTS = 12
MAX_TEXT_LENGTH = 200  # of a reference or a category
MAX_OWN_VARIABLES = 60  # a site's own ingredients and factors, in one request or file
# A training job over HTTP. Ten thousand rows take about half a minute and 500 MB.
MAX_TRAINING_SECONDS = 30 * 60
MAX_TRAINING_BYTES = 2048 * MIB  # resident
