# shellcheck shell=sh
#
# Puts a repaired download back into S3. It takes Terraform's locks, stops unless the object is still
# the one that was downloaded, uploads, stores the digest, and unlocks whatever happened.
# upload.ps1 does the same steps in the same order.
#
# upload.rs replaces each quoted {{name}} with a value, which is empty if it does not apply, and drops
# comments and blank lines. The result is pasted into a user's own shell. That is why it runs in a
# subshell, and why it never relies on word splitting, which zsh does not do.
(
  set -e

  file='{{file}}'
  bucket='{{bucket}}'
  key='{{key}}'
  region='{{region}}'
  profile='{{profile}}'
  s3_endpoint='{{s3_endpoint}}'
  acl='{{acl}}'
  encryption='{{encryption}}'
  kms_key_id='{{kms_key_id}}'
  uses_customer_key='{{uses_customer_key}}'
  known_digests='{{known_digests}}'
  tflock_json='{{tflock_json}}'
  table='{{table}}'
  dynamodb_endpoint='{{dynamodb_endpoint}}'
  lock_item='{{lock_item}}'
  lock_item_key='{{lock_item_key}}'
  digest_item='{{digest_item}}'
  digest_item_key='{{digest_item_key}}'

  stop_upload() {
    echo "$1" >&2
    exit 1
  }

  run_aws() {
    [ -z "$region" ] || set -- "$@" --region="$region"
    [ -z "$profile" ] || set -- "$@" --profile="$profile"
    aws "$@"
  }

  run_dynamodb() {
    [ -z "$dynamodb_endpoint" ] || set -- "$@" --endpoint-url="$dynamodb_endpoint"
    run_aws dynamodb "$@" --table-name="$table"
  }

  run_s3() {
    [ -z "$s3_endpoint" ] || set -- "$@" --endpoint-url="$s3_endpoint"
    run_aws s3api "$@" --bucket="$bucket"
  }

  # A customer key is a secret, so it is read from a file that the user names.
  run_s3_with_key() {
    [ -z "$uses_customer_key" ] || set -- "$@" --sse-customer-algorithm=AES256 --sse-customer-key="fileb://${SSE_KEY_FILE:?}"
    run_s3 "$@"
  }

  put_object() {
    [ -z "$encryption" ] || set -- "$@" --server-side-encryption="$encryption"
    [ -z "$kms_key_id" ] || set -- "$@" --ssekms-key-id="$kms_key_id"
    [ -z "$acl" ] || set -- "$@" --acl="$acl"
    run_s3_with_key put-object "$@" --content-type=application/json >/dev/null
  }

  # The repaired file's own digest is known too, so that an upload which broke off can be finished.
  is_known_digest() {
    case " $known_digests " in
      *" $1 "*) return 0 ;;
      *) return 1 ;;
    esac
  }

  # Only a lock that this script took is released.
  # shellcheck disable=SC2329 # The trap below calls it.
  release_locks() {
    set +e
    [ -z "$holds_lock_item" ] || run_dynamodb delete-item --key="$lock_item_key" >/dev/null
    [ -z "$holds_lock_file" ] || run_s3 delete-object --key="$key.tflock" >/dev/null
    rm -f "$scratch"
  }

  holds_lock_file=''
  holds_lock_item=''
  scratch=$(mktemp)
  trap release_locks EXIT
  trap 'exit 1' INT TERM

  # Take the locks, in Terraform's order.
  if [ -n "$tflock_json" ]; then
    printf %s "$tflock_json" >"$scratch"
    put_object --key="$key.tflock" --if-none-match='*' --body="$scratch"
    holds_lock_file=yes
  fi
  if [ -n "$table" ]; then
    printf %s "$lock_item" >"$scratch"
    run_dynamodb put-item --condition-expression='attribute_not_exists(LockID)' --item="file://$scratch" >/dev/null
    holds_lock_item=yes
  fi

  # The object must still be the one that was downloaded. macOS has md5 in place of md5sum.
  headers=$(run_s3_with_key get-object --key="$key" --query='[ETag,ServerSideEncryption,SSEKMSKeyId]' --output=text "$scratch")
  object_digest=$({ md5sum || md5; } <"$scratch" 2>/dev/null | cut -c 1-32)
  is_known_digest "$object_digest" || stop_upload 'The object in S3 is not the one that was repaired. Download it again and repeat the fix.'

  # So must the digest in DynamoDB, if there is one.
  if [ -n "$table" ]; then
    stored_digest=$(run_dynamodb get-item --key="$digest_item_key" --consistent-read --query=Item.Digest.S --output=text)
    if [ -n "$stored_digest" ] && [ "$stored_digest" != None ]; then
      is_known_digest "$(echo "$stored_digest" | tr A-F a-f)" || stop_upload 'The digest in DynamoDB is not that of the object, so a newer state may have been lost. Nothing was uploaded.'
    fi
  fi

  # Where no backend says how to encrypt, the object is encrypted as it was.
  if [ -z "$encryption" ] && [ -z "$uses_customer_key" ]; then
    encryption=$(printf '%s\n' "$headers" | cut -f 2)
    kms_key_id=$(printf '%s\n' "$headers" | cut -f 3)
    [ "$encryption" != None ] || encryption=''
    [ "$kms_key_id" != None ] || kms_key_id=''
  fi

  etag=$(printf '%s\n' "$headers" | cut -f 1)
  put_object --key="$key" --if-match="$etag" --body="$file"
  if [ -n "$table" ]; then
    run_dynamodb put-item --item="$digest_item" >/dev/null || stop_upload 'THE STATE WAS UPLOADED BUT ITS DIGEST WAS NOT STORED. Paste this again to finish.'
  fi
  echo 'Uploaded.'
)
