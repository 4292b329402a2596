# Puts a repaired download back into S3. It takes Terraform's locks, stops unless the object is still
# the one that was downloaded, uploads, stores the digest, and unlocks whatever happened.
# upload.sh does the same steps in the same order.
#
# upload.rs replaces each quoted {{name}} with a value, which is empty if it does not apply, and drops
# comments and blank lines. The result is pasted into a user's own shell, so it runs in a scope of
# its own. Options are written as --name=value, because PowerShell on Linux and macOS would take a
# value that stands alone, such as *, for a pattern of file names.
& {
  $ErrorActionPreference = 'Stop'

  $file = '{{file}}'
  $bucket = '{{bucket}}'
  $key = '{{key}}'
  $region = '{{region}}'
  $awsProfile = '{{profile}}'
  $s3Endpoint = '{{s3_endpoint}}'
  $acl = '{{acl}}'
  $encryption = '{{encryption}}'
  $kmsKeyId = '{{kms_key_id}}'
  $usesCustomerKey = '{{uses_customer_key}}'
  $knownDigests = '{{known_digests}}'
  $tflockJson = '{{tflock_json}}'
  $table = '{{table}}'
  $dynamoDbEndpoint = '{{dynamodb_endpoint}}'
  $lockItem = '{{lock_item}}'
  $lockItemKey = '{{lock_item_key}}'
  $digestItem = '{{digest_item}}'
  $digestItemKey = '{{digest_item_key}}'

  # A program's failure does not stop a script by itself.
  function Invoke-Aws([string[]] $words) {
    if ($region) { $words += "--region=$region" }
    if ($awsProfile) { $words += "--profile=$awsProfile" }
    $answer = aws @words
    if ($LASTEXITCODE) { throw 'aws failed' }
    "$answer"
  }

  function Invoke-DynamoDb([string[]] $words) {
    if ($dynamoDbEndpoint) { $words += "--endpoint-url=$dynamoDbEndpoint" }
    Invoke-Aws (@('dynamodb') + $words + "--table-name=$table")
  }

  function Invoke-S3([string[]] $words) {
    if ($s3Endpoint) { $words += "--endpoint-url=$s3Endpoint" }
    Invoke-Aws (@('s3api') + $words + "--bucket=$bucket")
  }

  # A customer key is a secret, so it is read from a file that the user names.
  function Invoke-S3WithKey([string[]] $words) {
    if ($usesCustomerKey) { $words += '--sse-customer-algorithm=AES256', "--sse-customer-key=fileb://$env:SSE_KEY_FILE" }
    Invoke-S3 $words
  }

  function Send-Object([string[]] $words) {
    if ($encryption) { $words += "--server-side-encryption=$encryption" }
    if ($kmsKeyId) { $words += "--ssekms-key-id=$kmsKeyId" }
    if ($acl) { $words += "--acl=$acl" }
    Invoke-S3WithKey (@('put-object') + $words + '--content-type=application/json') | Out-Null
  }

  # The repaired file's own digest is known too, so that an upload which broke off can be finished.
  function Test-KnownDigest([string] $digest) {
    $digest -in $knownDigests.Split(' ')
  }

  $holdsLockFile = $false
  $holdsLockItem = $false
  $scratch = (New-TemporaryFile).FullName
  try {
    # Take the locks, in Terraform's order.
    if ($tflockJson) {
      [IO.File]::WriteAllText($scratch, $tflockJson)
      Send-Object "--key=$key.tflock", '--if-none-match=*', "--body=$scratch"
      $holdsLockFile = $true
    }
    if ($table) {
      [IO.File]::WriteAllText($scratch, $lockItem)
      Invoke-DynamoDb 'put-item', '--condition-expression=attribute_not_exists(LockID)', "--item=file://$scratch" | Out-Null
      $holdsLockItem = $true
    }

    # The object must still be the one that was downloaded.
    $headers = Invoke-S3WithKey 'get-object', "--key=$key", '--query=[ETag,ServerSideEncryption,SSEKMSKeyId]', '--output=text', $scratch
    $etag, $oldEncryption, $oldKmsKeyId = $headers.Split("`t")
    if (-not (Test-KnownDigest (Get-FileHash -Algorithm MD5 $scratch).Hash)) {
      throw 'The object in S3 is not the one that was repaired. Download it again and repeat the fix.'
    }

    # So must the digest in DynamoDB, if there is one.
    if ($table) {
      $storedDigest = Invoke-DynamoDb 'get-item', "--key=$digestItemKey", '--consistent-read', '--query=Item.Digest.S', '--output=text'
      if ($storedDigest -notin '', 'None' -and -not (Test-KnownDigest $storedDigest)) {
        throw 'The digest in DynamoDB is not that of the object, so a newer state may have been lost. Nothing was uploaded.'
      }
    }

    # Where no backend says how to encrypt, the object is encrypted as it was.
    if (-not $encryption -and -not $usesCustomerKey) {
      if ($oldEncryption -ne 'None') { $encryption = $oldEncryption }
      if ($oldKmsKeyId -ne 'None') { $kmsKeyId = $oldKmsKeyId }
    }

    Send-Object "--key=$key", "--if-match=$etag", "--body=$file"
    if ($table) {
      try {
        Invoke-DynamoDb 'put-item', "--item=$digestItem" | Out-Null
      } catch {
        throw 'THE STATE WAS UPLOADED BUT ITS DIGEST WAS NOT STORED. Paste this again to finish.'
      }
    }
    'Uploaded.'
  } finally {
    # Only a lock that this script took is released, and failing to release one does not skip the other.
    Remove-Item $scratch -ErrorAction Continue
    try {
      if ($holdsLockItem) { Invoke-DynamoDb 'delete-item', "--key=$lockItemKey" | Out-Null }
    } finally {
      if ($holdsLockFile) { Invoke-S3 'delete-object', "--key=$key.tflock" | Out-Null }
    }
  }
}
