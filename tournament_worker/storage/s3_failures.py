"""Which of S3's failures may pass, and what to say of the others."""

from botocore import exceptions
from botocore.retries import standard

from tournament_worker.base.errors import InputError, TournamentError
from tournament_worker.storage import s3_settings
from tournament_worker.storage.refusals import AccessDeniedError

_BROKEN_LINK = (
    exceptions.ConnectionError,
    exceptions.HTTPClientError,
    exceptions.IncompleteReadError,
    exceptions.FlexibleChecksumError,
    exceptions.CredentialRetrievalError,
)
_STANDARD_MODE = (standard.ThrottledRetryableChecker(), standard.TransientRetryableChecker())
"""What botocore's standard retry mode tries again."""
_ALSO_PASSING = {"BadDigest", "IDPCommunicationError", "IncompleteBody", "OperationAborted"}

_READS = {"GetObject": "s3:GetObject", "ListObjectsV2": "s3:ListBucket"}
_RIGHTS = _READS | {"PutObject": "s3:PutObject", "DeleteObject": "s3:DeleteObject"}
_CHECK_CREDENTIALS = "Check AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY."
_CHECK_REGION = "Set AWS_REGION to the bucket's region."
_REMEDIES = {
    "AuthorizationHeaderMalformed": _CHECK_REGION,
    "ExpiredToken": "Renew the credentials, and run the same command again.",
    "IllegalLocationConstraintException": _CHECK_REGION,
    "InvalidAccessKeyId": _CHECK_CREDENTIALS,
    "InvalidObjectState": "The file is archived. Restore it first.",
    "InvalidToken": "Check AWS_SESSION_TOKEN.",
    "PermanentRedirect": _CHECK_REGION,
    "RequestTimeTooSkewed": "Set this machine's clock.",
    "SignatureDoesNotMatch": _CHECK_CREDENTIALS,
}


def error_code(error: BaseException) -> str:
    if not isinstance(error, exceptions.ClientError):
        return ""
    return error.response.get("Error", {}).get("Code", "")


def may_pass(error: BaseException) -> bool:
    if isinstance(error, RuntimeError):  # As botocore says that a refresh brought nothing new.
        return "credentials are still expired" in str(error)
    if not isinstance(error, exceptions.ClientError):
        return isinstance(error, _BROKEN_LINK)
    code = error_code(error).removeprefix("KMS.")
    context = standard.RetryContext(1, parsed_response={"Error": {"Code": code}})
    return (
        _status(error) in (408, 429, 500, 502, 503, 504)
        or code in _ALSO_PASSING
        or any(checker.is_retryable(context) for checker in _STANDARD_MODE)
    )


def refusal(error: Exception, location: str) -> TournamentError:
    if isinstance(error, exceptions.NoCredentialsError):
        return InputError(f"{location}: no AWS credentials were found. {_CHECK_CREDENTIALS}")
    if isinstance(error, exceptions.ParamValidationError):
        return InputError(f"{location} is not a valid S3 location. Write s3://BUCKET/PREFIX.")
    if not isinstance(error, exceptions.ClientError):
        return InputError(f"{location}: {error}")
    code = error_code(error)
    if code == "NoSuchBucket":
        return InputError(f"{location}: no such bucket. Create it, or check AWS_ENDPOINT_URL.")
    if _status(error) == 507 or "QuotaExceeded" in code:
        return TournamentError(
            f"cannot write {location}: the S3 server's storage is full. Finished heats are kept: "
            "free some space and run the same command again."
        )
    said = error.response.get("Error", {}).get("Message", "").rstrip(".")
    what = "access is denied" if _status(error) in (401, 403) else "S3 refused the request"
    reason = ": ".join(filter(None, [code, said]))
    remedy = _REMEDIES.get(code) or _remedy(error, said)
    # Whoever may not use a file's KMS key has been told that the file exists.
    is_hidden = code == "AccessDenied" and error.operation_name in _READS and "kms:" not in said
    kind = AccessDeniedError if is_hidden else InputError
    return kind(f"{location}: {what} ({reason}). {remedy}".rstrip())


def _remedy(error: exceptions.ClientError, said: str) -> str:
    code, key = error_code(error), s3_settings.kms_key()
    is_encrypting = key and error.operation_name == "PutObject"
    if is_encrypting and "kms" in f"{code} {said}".lower():
        return (
            f"{s3_settings.KEY_VARIABLE} is {key}. Name a key that you may use on this server, "
            "or remove that setting."
        )
    if code != "AccessDenied":
        return ""
    right = _RIGHTS.get(error.operation_name)
    also = " and s3:PutObjectAcl" if is_encrypting else ""
    takes = f" This takes {right}{also}." if right and "kms:" not in said else ""
    return f"Check your rights and the bucket's policy.{takes}"


def _status(error: exceptions.ClientError) -> int:
    return error.response.get("ResponseMetadata", {}).get("HTTPStatusCode", 0)
